# The dashboard is compiled in, as strings.
function(embed name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  string(APPEND web "const char* const berth::api::web::${name} =")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND web " R\"web(${text})web\"")
  endforeach()
  set(web "${web};\n" PARENT_SCOPE)
endfunction()

set(libraries ${PROJECT_SOURCE_DIR}/third_party)
file(GLOB scripts CONFIGURE_DEPENDS web/*.js)
embed(html web/page.html)
embed(css ${libraries}/uplot/uPlot.min.css web/style.css)
embed(script ${scripts})
embed(uplot ${libraries}/uplot/uPlot.iife.min.js)
embed(anser ${libraries}/anser/index.js)
embed(uplot_licence ${libraries}/uplot/LICENSE)
embed(anser_licence ${libraries}/anser/LICENSE)
file(CONFIGURE OUTPUT web_files.cpp CONTENT "#include \"api/server/web_files.h\"\n@web@" @ONLY)

berth_library(berth_api)
target_sources(berth_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp)
# So that a change to the page compiles nothing else.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/web_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -Wno-overlength-strings)
target_link_libraries(berth_api PUBLIC berth_headers PRIVATE berth_storage berth_executors berth_http)
target_compile_definitions(berth_api PRIVATE BERTH_VERSION="${PROJECT_VERSION}")
add_library(berth::berth ALIAS berth_api)
set_target_properties(berth_api PROPERTIES EXPORT_NAME berth)
# Its hot loops are in the engine and the store.
target_compile_options(berth_api PRIVATE $<$<CONFIG:Release>:-O1>)
