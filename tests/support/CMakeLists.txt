add_library(qog_test_support STATIC answers.c files.c groups.c needs.c process.c server.c)
target_include_directories(qog_test_support PUBLIC .)
target_link_libraries(qog_test_support PUBLIC PkgConfig::CMOCKA PkgConfig::JANSSON qog_headers
                                              ${CMAKE_DL_LIBS})
target_include_directories(qog_test_support PRIVATE ${PROJECT_SOURCE_DIR}/common)

qog_test(support SOURCES test_support.c LIBRARIES qog_test_support)
if(QOG_HAVE_OPENCL)
  set_source_files_properties(needs.c PROPERTIES COMPILE_DEFINITIONS QOG_HAVE_OPENCL)
endif()
