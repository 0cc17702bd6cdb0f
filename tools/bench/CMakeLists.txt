add_executable(qog-bench baseline_cpu.c build.c handoff.c main.c measure.c problem.c report.c
                         sparse.c verify.c)
target_link_libraries(qog-bench PRIVATE qog_cli OpenMP::OpenMP_C Threads::Threads m)
if(QOG_HAVE_CUDA)
  target_sources(qog-bench PRIVATE baseline_cuda.cu)
  target_link_libraries(qog-bench PRIVATE CUDA::cudart_static)
endif()
install(TARGETS qog-bench)
