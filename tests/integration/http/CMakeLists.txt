if(NOT TARGET qog-http)
  add_test(NAME http COMMAND sh -c "echo 'qog-http is not built'; exit 77")
  set_tests_properties(http PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

find_package(ZLIB REQUIRED)
qog_test(http SOURCES front.c main.c test_downloads.c test_limits.c test_openapi.c test_routes.c
                      test_uploads.c
         LIBRARIES qog_http qog_test_ctl ZLIB::ZLIB)
add_dependencies(test_http qog-http qog-solve)

add_test(NAME http_cuda COMMAND test_http cuda WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(http_cuda PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS gpu)
