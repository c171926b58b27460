find_library(SQLITECPP_LIBRARY SQLiteCpp REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)

file(GLOB migration_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${migration_files})
foreach(file IN LISTS migration_files)
  file(READ ${file} sql)
  string(APPEND migrations "R\"sql(${sql})sql\",\n")
endforeach()
file(CONFIGURE OUTPUT migrations.inc CONTENT "@migrations@" @ONLY)

berth_library(berth_storage)
# The chain needs a SQLite that was built with this.
target_compile_definitions(berth_storage PRIVATE SQLITE_ENABLE_PREUPDATE_HOOK)
target_include_directories(berth_storage PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(berth_storage PUBLIC berth_manifests
                      $<BUILD_INTERFACE:${SQLITECPP_LIBRARY}> $<INSTALL_INTERFACE:SQLiteCpp>
                      $<BUILD_INTERFACE:${SQLITE_LIBRARY}> $<INSTALL_INTERFACE:sqlite3> ${CMAKE_DL_LIBS})
