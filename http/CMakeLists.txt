find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

berth_library(berth_http)
target_link_libraries(berth_http PUBLIC berth_headers $<BUILD_INTERFACE:Boost::headers> Threads::Threads
                      PRIVATE OpenSSL::SSL)
