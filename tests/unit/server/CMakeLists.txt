qog_test(server_parts SOURCES test_parts.c LIBRARIES qog_test_support qog_gateway qog_base)
qog_test(server_reuse SOURCES test_reuse.c LIBRARIES qog_test_support qog_gateway qog_base)
