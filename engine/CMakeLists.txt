find_package(Boost 1.81 CONFIG REQUIRED)

berth_library(berth_engine)
target_link_libraries(berth_engine PUBLIC berth_headers PRIVATE $<BUILD_INTERFACE:Boost::headers>)
