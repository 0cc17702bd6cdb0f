pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

qog_test(bench SOURCES test_bench.c LIBRARIES qog_bench_problems qog_test_support PkgConfig::JANSSON)
add_dependencies(test_bench qog-bench qog-solve qogd)
