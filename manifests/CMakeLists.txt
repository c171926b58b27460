find_package(nlohmann_json 3.11 REQUIRED)
find_library(YAML_CPP_LIBRARY yaml-cpp REQUIRED)

berth_library(berth_manifests)
target_link_libraries(berth_manifests PUBLIC berth_engine $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                      PRIVATE $<BUILD_INTERFACE:${YAML_CPP_LIBRARY}> $<INSTALL_INTERFACE:yaml-cpp>)
