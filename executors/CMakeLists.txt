find_package(nlohmann_json 3.11 REQUIRED)

berth_library(berth_executors)
target_link_libraries(berth_executors PUBLIC berth_headers berth_http nlohmann_json::nlohmann_json)
