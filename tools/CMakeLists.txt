find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS berth/*.cpp simulator/*.cpp)
add_executable(berth ${sources})
target_link_libraries(berth PRIVATE berth_api berth_executors berth_storage CLI11::CLI11)
if(BERTH_STATIC)
  target_link_options(berth PRIVATE -static)
endif()
