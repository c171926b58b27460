# Also a project of its own. It uses the installed library or, with -DBERTH_URL=..., builds one from that repository.
cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

if(BERTH_URL)
  include(FetchContent)
  FetchContent_Declare(berth GIT_REPOSITORY ${BERTH_URL} GIT_TAG main)
  FetchContent_MakeAvailable(berth)
elseif(NOT TARGET berth::berth)
  find_package(berth 0.1 REQUIRED)
endif()

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE berth::berth)
