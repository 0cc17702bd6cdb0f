# tools/check makes the virtual environment. Without it, the test is listed as skipped.
add_test(NAME python_exchange WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND sh -c "test -x \"$0\" || exit 77; exec \"$0\" \"$@\"" build-venv/bin/python
                 tests/python/test_exchange.py $<TARGET_FILE_DIR:qogctl>)
set_tests_properties(python_exchange PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
