# Each folder holds what record.py recorded from one release.
qog_test(compatibility SOURCES test_compatibility.c LIBRARIES qog_server_fixture ${CMAKE_DL_LIBS})
add_dependencies(test_compatibility qogd qog_solve)
