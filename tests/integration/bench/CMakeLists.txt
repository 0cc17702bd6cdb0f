qog_test(bench SOURCES test_bench.c LIBRARIES qog_bench_problems qog_test_support)
add_dependencies(test_bench qog-bench bench_without_cluster qog-solve qogd)

# qog-bench as a build without clustering has it. Only main.c differs.
get_target_property(libraries qog-bench LINK_LIBRARIES)
add_executable(bench_without_cluster ${PROJECT_SOURCE_DIR}/tools/bench/main.c
               "$<FILTER:$<TARGET_OBJECTS:qog-bench>,EXCLUDE,/main.c.o$>")
target_link_libraries(bench_without_cluster PRIVATE ${libraries})
set_target_properties(bench_without_cluster PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

qog_test(soak SOURCES test_soak.c LIBRARIES qog_test_support qog LABELS gpu)
add_dependencies(test_soak qog-bench qogd)
