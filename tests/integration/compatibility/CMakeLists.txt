# Each folder holds what record.py recorded from one release.
qog_test(compatibility SOURCES test_compatibility.c LIBRARIES qog_server_fixture ${CMAKE_DL_LIBS})
add_dependencies(test_compatibility qogd qog_solve)
if(QOG_HAVE_CLUSTER)
  target_compile_definitions(test_compatibility PRIVATE QOG_TEST_CLUSTER)
  add_dependencies(test_compatibility qog_cluster)
endif()
