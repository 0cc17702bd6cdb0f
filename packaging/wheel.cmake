# The wheel is an ordinary installation, rearranged:
#   qog/                 the Python package
#   qog/_prefix/bin, lib the programs and the libraries
#   scripts              a launcher for each program
#   data                 manual pages and completion, which man and bash find from PATH

# qog_install_wheel(BUILD_FOLDER) makes the component `wheel` from that build.
function(qog_install_wheel build)
  install(CODE "include([[${CMAKE_CURRENT_FUNCTION_LIST_FILE}]])
                qog_fill_wheel([[${build}]] [[${SKBUILD_PLATLIB_DIR}]] [[${SKBUILD_SCRIPTS_DIR}]]
                               [[${SKBUILD_DATA_DIR}]] [[${SKBUILD_PROJECT_VERSION}]])"
          COMPONENT wheel EXCLUDE_FROM_ALL)
endfunction()

# A wheel holds no links, so each library is stored once, under the name that the loader asks for.
function(qog_move_libraries from to)
  file(GLOB libraries ${from}/*.so ${from}/*.so.*)
  file(MAKE_DIRECTORY ${to})
  foreach(library IN LISTS libraries)
    if(NOT IS_SYMLINK ${library})
      get_filename_component(name ${library} NAME)
      string(REGEX REPLACE "(\\.so\\.[0-9]+)\\..*" "\\1" soname ${name})
      file(RENAME ${library} ${to}/${soname})
    endif()
  endforeach()
endfunction()

function(qog_fill_wheel build packages scripts data version)
  set(whole ${packages}/whole)
  execute_process(COMMAND ${CMAKE_COMMAND} --install ${build} --prefix ${whole} --strip
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  set(inside ${packages}/qog/_prefix)
  set(package ${whole}/lib/python3/dist-packages/qog)
  file(REAL_PATH ${package}/_prefix/lib libraries)
  file(RENAME ${package} ${packages}/qog)
  file(REMOVE ${inside}/lib)
  qog_move_libraries(${libraries} ${inside}/lib)
  file(RENAME ${whole}/bin ${inside}/bin)
  file(COPY ${whole}/share/man ${whole}/share/bash-completion DESTINATION ${data}/share)
  file(REMOVE_RECURSE ${whole})

  file(GLOB programs RELATIVE ${inside}/bin ${inside}/bin/*)
  foreach(program IN LISTS programs)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/launcher.in ${scripts}/${program} @ONLY)
  endforeach()
endfunction()
