# Names every missing package at once, with the command that installs them. Someone who came by
# `pip install` would otherwise meet them one at a time, as errors of CMake's.

function(qog_check_prerequisites)
  file(STRINGS ${PROJECT_SOURCE_DIR}/tools/packages.txt rows REGEX "^[^# ]+ +build +[^ ]")
  if(NOT BUILD_TESTING)
    list(FILTER rows EXCLUDE REGEX cmocka)
  endif()
  foreach(row IN LISTS rows)
    string(REGEX MATCH "^([^ ]+) +build +([^ ]+)" row "${row}")
    set(package ${CMAKE_MATCH_1})
    set(sign ${CMAKE_MATCH_2})
    unset(found)
    if(sign MATCHES "\\.h$")
      find_file(found ${sign} PATH_SUFFIXES libpng16 NO_CACHE)
    else()
      find_program(found ${sign} NO_CACHE)
    endif()
    if(NOT found)
      string(APPEND signs " ${sign}")
      string(APPEND packages " ${package}")
    endif()
  endforeach()
  if(packages)
    message(FATAL_ERROR
      " QoG cannot find:${signs}\n"
      " On Debian or Ubuntu, run this and then try again:\n"
      "   sudo apt-get install${packages}\n"
      " Elsewhere, install the same libraries' development files, or name their prefix in "
      "CMAKE_PREFIX_PATH.")
  endif()
endfunction()

qog_check_prerequisites()
