find_package(CLI11 2.1 CONFIG REQUIRED)

# The readers of users' files are a library, for the fuzzers.
file(GLOB readers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS slurm/syntax/*.cpp)
list(APPEND readers berth/script.cpp simulator/scenario.cpp simulator/job_log.cpp simulator/sacct.cpp simulator/swf.cpp)
add_library(berth_readers STATIC ${readers})
target_link_libraries(berth_readers PUBLIC berth_manifests)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS berth/*.cpp simulator/*.cpp slurm/*.cpp)
list(REMOVE_ITEM sources ${readers})
add_library(berth_command STATIC ${sources})
target_link_libraries(berth_command PRIVATE berth_readers berth_api berth_storage CLI11::CLI11)

# Of each template the linker keeps the first copy, so the fully optimised code has to come first.
add_executable(berth $<TARGET_OBJECTS:berth_engine> $<TARGET_OBJECTS:berth_storage> $<TARGET_OBJECTS:berth_manifests>
               $<TARGET_OBJECTS:berth_base>)
target_link_libraries(berth PRIVATE berth_command)
berth_optimise_lightly(berth_command)
berth_optimise_lightly(berth_readers)
if(BERTH_STATIC)
  target_link_options(berth PRIVATE -static)
  # A static program registers its unwinding tables, which the first exception then sorts, for longer than most
  # commands take. Unregistered, they are found through the index that the linker has sorted.
  target_link_options(berth PRIVATE LINKER:--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info)
endif()
