# How a program or a library is installed. packaging/ adds what belongs to no one target.

# qog_install_program(TARGET) installs a program, with a manual page and bash completion. Both come
# from its --help.
function(qog_install_program target)
  install(TARGETS ${target})
  set_property(GLOBAL APPEND PROPERTY QOG_PROGRAMS ${target})
endfunction()

# qog_install_library(TARGET NAME DESCRIPTION [REQUIRED_MODULE...]) installs a public library, as
# qog::NAME for find_package, and under its file's name for pkg-config.
function(qog_install_library target name description)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT qog INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  get_target_property(library ${target} OUTPUT_NAME)
  if(NOT library)
    set(library ${target})
  endif()
  list(JOIN ARGN " " requires)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/packaging/library.pc.in ${library}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
