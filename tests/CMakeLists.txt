find_package(GTest CONFIG REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_library(test_support STATIC support/test_site.cpp storage/faulty_disk.cpp)
target_link_libraries(test_support PUBLIC berth_api berth_storage GTest::gmock GTest::gtest_main)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# One program for each folder. Each links only the layers that its subject may use.
function(berth_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

berth_test(engine berth_engine)
berth_test(manifests berth_manifests)
berth_test(executors berth_executors)
berth_test(base berth_base)
berth_test(storage test_support)
berth_test(api test_support)
berth_test(simulation test_support)

add_library(fuzz_targets STATIC fuzz/targets.cpp)
target_link_libraries(fuzz_targets PUBLIC berth_readers)
if(BERTH_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzz/fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()
berth_test(fuzz fuzz_targets)
target_compile_definitions(fuzz_test PRIVATE FUZZ_CASES="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/cases")

add_executable(first_release released/first_release.cpp)
target_link_libraries(first_release PRIVATE berth::berth)

# It is loaded before the sanitizers are.
add_library(shifted_clock MODULE support/shifted_clock.cpp)
set_target_properties(shifted_clock PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_test(NAME layout COMMAND Python3::Interpreter -B -m unittest test_layout WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB suites CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT BERTH_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900
                       SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()

# The longest first, so that neither ends up running alone.
set_tests_properties(test_nomad test_nomad_steps PROPERTIES COST 1000)
