find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

berth_library(berth_http)
target_link_libraries(berth_http PUBLIC berth_base Threads::Threads PRIVATE OpenSSL::SSL)
berth_optimise_lightly(berth_http)
