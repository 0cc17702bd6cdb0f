# tools/check makes the virtual environment. Without it, a test is listed as skipped.
set(QOG_TEST_PYTHON build-venv/bin/python CACHE STRING "The Python that runs the tests")
function(qog_python_test name)
  add_test(NAME python_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND sh -c "command -v \"$0\" >/dev/null || exit 77; exec \"$0\" \"$@\""
                   ${QOG_TEST_PYTHON} ${ARGN})
  set_tests_properties(python_${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

qog_python_test(exchange tests/python/test_exchange.py $<TARGET_FILE_DIR:qogctl>)

set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/client/python
                QOG_LIBRARY_DIR=$<TARGET_FILE_DIR:qog_python>)
set(suites arrays dimod examples libraries lifetime manual models names peers structs tables tours)
if(QOG_HAVE_CLUSTER)
  list(APPEND suites cluster)
endif()
if(QOG_SANITIZE)
  # The suites that reach the package's C. The interpreter is not built with the sanitizer, and
  # does not free all that it allocates.
  set(suites arrays lifetime)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${runtime} ASAN_OPTIONS=detect_leaks=0)
endif()
foreach(suite IN LISTS suites)
  qog_python_test(${suite} tests/python/test_${suite}.py)
  set_tests_properties(python_${suite} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

if(NOT QOG_HAVE_CUDA)
  return()
endif()
foreach(class NumPy PyTorch CuPy Jax Writes Example Sharing)
  string(TOLOWER ${class}_cuda name)
  qog_python_test(${name} tests/python/test_libraries.py ${class})
  set_tests_properties(python_${name} PROPERTIES LABELS gpu
                       ENVIRONMENT "${environment};QOG_TEST_BACKEND=cuda")
endforeach()
# It measures the whole device's free memory.
set_tests_properties(python_sharing_cuda PROPERTIES RUN_SERIAL ON)
