add_library(qog_test_qubo STATIC qubo.c twins.c)
target_link_libraries(qog_test_qubo PUBLIC qog_solve_core qog_test_support)

# The same tests run on each engine.
set(engine_tests test_engine.c test_enumeration.c test_rows.c test_sweeps.c)
qog_test(solvers_cpu SOURCES ${engine_tests} LIBRARIES qog_test_qubo qog_base)
if(QOG_HAVE_CUDA)
  qog_test(solvers_cuda SOURCES ${engine_tests} LIBRARIES qog_test_qubo qog_base LABELS gpu)
  target_compile_definitions(test_solvers_cuda PRIVATE QOG_TEST_ON_GPU)
endif()
qog_test(solvers_techniques SOURCES test_techniques.c LIBRARIES qog_test_qubo qog_base)
qog_test(solvers_shapes SOURCES test_shapes.c LIBRARIES qog_test_qubo qog_base)
