# What an installation holds beside its programs and libraries.

include(CMakePackageConfigHelpers)

set(QOG_INSTALL_PYTHONDIR lib/python3/dist-packages CACHE STRING
    "Where the Python package goes, under the prefix")
get_property(programs GLOBAL PROPERTY QOG_PROGRAMS)

if(NOT QOG_HAVE_CLUSTER)
  set(unbuilt PATTERN cluster.h EXCLUDE)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/qog TYPE INCLUDE ${unbuilt})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/qog
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/qog)

# find_package(qog)
install(EXPORT qog NAMESPACE qog:: FILE qog-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/qog)
write_basic_package_version_file(qog-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/qog-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/qog)

# Manual pages. Making them runs the programs.
if(NOT CMAKE_CROSSCOMPILING)
  list(TRANSFORM programs REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT man1/qogd.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/write-manual man1 ${files}
    DEPENDS ${programs} write-manual manual.awk
    VERBATIM)
  add_custom_target(manual ALL DEPENDS man1/qogd.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
endif()

# bash-completion loads the file that has the command's name.
foreach(program IN LISTS programs)
  install(FILES completion.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

# Unlike lib/systemd/user, this folder is also searched under ~/.local.
set(units ${CMAKE_INSTALL_DATADIR}/systemd/user)
install(FILES qogd.socket DESTINATION ${units})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/client/python/qog DESTINATION ${QOG_INSTALL_PYTHONDIR}
        FILES_MATCHING PATTERN *.py PATTERN *.pyi PATTERN py.typed
        PATTERN __pycache__ EXCLUDE)
configure_file(finish.cmake.in finish.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/finish.cmake)

if(SKBUILD)
  include(wheel.cmake)
  qog_install_wheel(${PROJECT_BINARY_DIR})
else()
  include(debian.cmake)
endif()
