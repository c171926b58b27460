find_package(nlohmann_json 3.11 REQUIRED)
find_library(YAML_CPP_LIBRARY yaml-cpp REQUIRED)

berth_library(berth_manifests)
target_link_libraries(berth_manifests PUBLIC berth_engine nlohmann_json::nlohmann_json PRIVATE ${YAML_CPP_LIBRARY})
