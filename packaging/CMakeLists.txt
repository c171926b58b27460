# Two components: `library` for programs that embed berth, and `command`, which is also what the .deb holds.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/berth)
write_basic_package_version_file(berth-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS berth_headers berth_base berth_http berth_engine berth_manifests berth_storage berth_executors berth_api
        EXPORT berth-targets
        ARCHIVE COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT berth-targets NAMESPACE berth:: DESTINATION ${cmake_folder} COMPONENT library)
install(FILES berth-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/berth-config-version.cmake
        DESTINATION ${cmake_folder} COMPONENT library)
install(DIRECTORY ../api/include/berth TYPE INCLUDE COMPONENT library)

if(NOT BERTH_COMMAND)
  return()
endif()

# The command describes itself, so none of these can go out of date.
add_custom_command(OUTPUT berth.1.gz berth.bash berth.zsh DEPENDS berth
                   COMMAND berth manual > berth.1
                   COMMAND gzip --best --no-name --force berth.1
                   COMMAND berth completion bash > berth.bash
                   COMMAND berth completion zsh > berth.zsh)
add_custom_target(berth_pages ALL DEPENDS berth.1.gz berth.bash berth.zsh)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
set(made ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS berth)
install(FILES ${made}/berth.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/berth.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME berth)
install(FILES ${made}/berth.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _berth)
install(FILES berth.service berth-pods.service berth.slice DESTINATION lib/systemd/system)
install(PROGRAMS pod-keeper DESTINATION lib/berth)
# Not on the PATH, so that the package can be installed beside Slurm.
foreach(command sacct salloc sbatch scancel scontrol sinfo squeue srun)
  file(CREATE_LINK ../../../bin/berth ${made}/${command} SYMBOLIC)
  install(FILES ${made}/${command} DESTINATION lib/berth/slurm)
endforeach()
install(FILES ../README.md ../CONTRIBUTING.md TYPE DOC)
install(DIRECTORY ../third_party TYPE DOC FILES_MATCHING PATTERN LICENSE)
install(DIRECTORY ../docs ../examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} berth command /)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The berth project")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, podman")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It queues jobs by quota, places gangs on close nodes, runs them, and keeps a
record that sqlite3 can audit.")
include(CPack)
