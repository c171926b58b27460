# The dashboard is compiled in: each type of file becomes one string.
foreach(type html css js)
  file(GLOB files CONFIGURE_DEPENDS web/*.${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  string(APPEND web "constexpr const char* web_${type} =")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    string(APPEND web " R\"web(${text})web\"")
  endforeach()
  string(APPEND web ";\n")
endforeach()
file(CONFIGURE OUTPUT web.inc CONTENT "@web@" @ONLY)

berth_library(berth_api)
target_include_directories(berth_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(berth_api PUBLIC berth_headers PRIVATE berth_storage berth_http)
# Debian has no static spdlog or fmt.
target_compile_definitions(berth_api PRIVATE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL BERTH_VERSION="${PROJECT_VERSION}")
add_library(berth::berth ALIAS berth_api)
