pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# qog_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...]) adds a cmocka program.
# A program that exits with 77 is listed as skipped.
function(qog_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE PkgConfig::CMOCKA m ${ARG_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS "${ARG_LABELS}")
endfunction()

file(GLOB lists CONFIGURE_DEPENDS support/CMakeLists.txt)
file(GLOB more CONFIGURE_DEPENDS unit/*/CMakeLists.txt conformance/CMakeLists.txt
     integration/*/CMakeLists.txt fuzz/CMakeLists.txt python/CMakeLists.txt
     install/CMakeLists.txt)
foreach(list IN LISTS lists more)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
