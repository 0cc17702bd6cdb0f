if(NOT QOG_HAVE_CLUSTER)
  return()
endif()
qog_test(cluster SOURCES main.c test_physics.c test_answers.c test_program.c
         LIBRARIES qog_cluster_core qog_bench_blobs qog_test_support LABELS gpu)
add_dependencies(test_cluster qog-bench qog-cluster qogctl qogd)
