qog_test(solve SOURCES main.c solving.c test_answers.c test_methods.c test_program.c test_samples.c
                       test_constraints.c test_tours.c test_views.c
         LIBRARIES qog_bench_problems qog_test_support qog_solve qog_common LABELS gpu)
add_dependencies(test_solve qog-solve qogctl qogd)
