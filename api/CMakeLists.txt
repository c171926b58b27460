find_package(Boost 1.81 CONFIG REQUIRED)
find_package(Threads REQUIRED)

berth_library(berth_api)
target_link_libraries(berth_api PUBLIC berth_headers PRIVATE berth_storage Boost::headers Threads::Threads)
# Debian has no static spdlog or fmt.
target_compile_definitions(berth_api PRIVATE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL BERTH_VERSION="${PROJECT_VERSION}")
add_library(berth::berth ALIAS berth_api)
