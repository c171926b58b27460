find_package(Boost 1.81 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_library(YAML_CPP_LIBRARY yaml-cpp REQUIRED)

berth_library(berth_base)
target_link_libraries(berth_base
                      PUBLIC berth_headers $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                      $<BUILD_INTERFACE:${YAML_CPP_LIBRARY}> $<INSTALL_INTERFACE:yaml-cpp>
                      PRIVATE OpenSSL::Crypto)
# Debian has no static spdlog or fmt, so they are compiled here, once.
target_compile_definitions(berth_base PRIVATE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
set_source_files_properties(released_helpers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
