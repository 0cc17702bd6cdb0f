pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

qog_test(bench SOURCES test_bench.c LIBRARIES qog_bench_problems qog_test_support PkgConfig::JANSSON)
add_dependencies(test_bench qog-bench qog-solve qogd)

qog_test(soak SOURCES test_soak.c LIBRARIES qog_test_support qog LABELS gpu)
add_dependencies(test_soak qog-bench qogd)
