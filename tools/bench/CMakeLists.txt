add_library(qog_bench_problems STATIC problem.c sampling.c verify.c)
target_include_directories(qog_bench_problems PUBLIC .)
target_link_libraries(qog_bench_problems PUBLIC qog qog_common qog_solve)

add_library(qog_line STATIC line.c)
target_include_directories(qog_line PUBLIC .)
target_link_libraries(qog_line PUBLIC qog_proto)

add_executable(qog-bench baseline_cpu.c build.c handoff.c main.c measure.c report.c sparse.c)
target_sources(qog-bench PRIVATE exactness.c instance.c rivals.c solve.c sweep.c tours.c)
target_sources(qog-bench PRIVATE soak.c soak_clients.c soak_crowd.c soak_model.c soak_peer.c
                                 soak_restarts.c soak_rounds.c soak_views.c)
qog_embed(qog-bench bench_dwave_script time_dwave.py)
target_link_libraries(qog-bench PRIVATE qog_bench_problems qog_cli qog_solve qog_solve_core
                                        qog_line OpenMP::OpenMP_C Threads::Threads)
if(QOG_HAVE_CUDA)
  target_sources(qog-bench PRIVATE baseline_cuda.cu sweep_gemm.c)
  target_link_libraries(qog-bench PRIVATE CUDA::cudart_static)
endif()
qog_install_program(qog-bench)
