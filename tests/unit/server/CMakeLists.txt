qog_test(server_parts SOURCES test_parts.c LIBRARIES qog_test_support qog_gateway qog_base)
