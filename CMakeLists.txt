cmake_minimum_required(VERSION 3.25)
project(berth VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "A batch scheduler in one binary and one SQLite file")

option(BERTH_COMMAND "Build the berth command, and not only the library" ${PROJECT_IS_TOP_LEVEL})
option(BERTH_INSTALL "Give cmake --install something to do" ${PROJECT_IS_TOP_LEVEL})
option(BERTH_STATIC "Link the berth command statically" OFF)
option(BERTH_TESTS "Build the tests and the examples" OFF)
set(BERTH_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Most of a build goes into reading headers, so sources are compiled in batches.
set(BERTH_BATCH 20 CACHE STRING "How many sources are compiled as one; 0 for a whole library")
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${BERTH_BATCH})

# Aggregates with default members are filled in by name, so leaving some out is no mistake.
add_compile_options(-Wall -Wextra -Wshadow=local -Wconversion -Wno-missing-field-initializers)
if(BERTH_SANITIZE)
  add_compile_options(-fsanitize=${BERTH_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${BERTH_SANITIZE})
endif()

if(BERTH_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  set(OPENSSL_USE_STATIC_LIBS ON)
endif()

# A library made of every source in the present folder and below it.
function(berth_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endfunction()

# For code that mostly waits for a socket, a process or a person, and so gains nothing from a long optimisation.
function(berth_optimise_lightly name)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
endfunction()

add_library(berth_headers INTERFACE)
target_include_directories(berth_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_compile_features(berth_headers INTERFACE cxx_std_20)

add_subdirectory(base)
add_subdirectory(http)
add_subdirectory(engine)
add_subdirectory(manifests)
add_subdirectory(storage)
add_subdirectory(executors)
add_subdirectory(api)

if(BERTH_COMMAND)
  add_subdirectory(tools)
endif()

if(BERTH_INSTALL)
  add_subdirectory(packaging)
endif()

if(BERTH_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
