# These pack and install this build as it is. A sanitized build cannot be installed and used so.
if(QOG_SANITIZE)
  return()
endif()

foreach(way tree deb wheel)
  add_test(NAME install_${way}
           COMMAND ${PROJECT_SOURCE_DIR}/tools/check-install --build-dir ${PROJECT_BINARY_DIR} ${way})
  # Each writes the build's install_manifest.txt.
  set_tests_properties(install_${way} PROPERTIES RESOURCE_LOCK manifest)
endforeach()
add_test(NAME install_shell WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND sh -c "test -x \"$0\" || exit 77; exec \"$0\" \"$@\"" build-venv/bin/python
                 tests/install/test_shell.py ${PROJECT_BINARY_DIR})
set_tests_properties(install_tree install_deb install_wheel install_shell PROPERTIES
                     SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS install)

# Here it gets the project's warnings, and clang-tidy finds its flags.
add_library(qog_consumer OBJECT consumer/consumer.c)
target_link_libraries(qog_consumer PRIVATE qog_headers)
