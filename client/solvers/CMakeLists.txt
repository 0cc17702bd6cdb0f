# The engines and the techniques that need no server, so that tests can run them on their own arrays.
add_library(qog_solve_core STATIC
  colouring.c descent.c enumeration.c gaits.c landscape.c resample.c schedule.c shapes.c slack.c
  ants/colony.c
  cpu/cpu_ants.c cpu/cpu_chains.c cpu/cpu_cubes.c cpu/cpu_engine.c cpu/cpu_packs.c
  cpu/cpu_replicas.c cpu/cpu_rows.c cpu/cpu_survey.c cpu/cpu_swarm.c cpu/cpu_tabu.c
  moves/chains.c moves/claims.c moves/fit.c moves/heat.c moves/mixing.c moves/moveset.c
  moves/values.c)
set(kernels ${PROJECT_SOURCE_DIR}/kernels/solvers)
target_include_directories(qog_solve_core PUBLIC . ${kernels})
target_compile_options(qog_solve_core PUBLIC $<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>
                                      PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-trapping-math>)
target_link_libraries(qog_solve_core PUBLIC qog_common Threads::Threads)
if(QOG_HAVE_CUDA)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_cubes.cu ${kernels}/cuda_engine.cu
                                        ${kernels}/cuda_sweep.cu ${kernels}/cuda_rows.cu)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_tabu.cu)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_packs.cu ${kernels}/cuda_visit_plan.cu
                                        ${kernels}/cuda_ants.cu ${kernels}/cuda_chains.cu)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_dense.cu ${kernels}/cuda_dense_panels.cu
                                        ${kernels}/cuda_dense_rows.cu ${kernels}/cuda_swarm.cu
                                        ${kernels}/cuda_dense_chain.cu $<TARGET_OBJECTS:qog_solve_hopper>)
  # Instructions that only Hopper has. Other GPUs find no code for them, and use their twins.
  add_library(qog_solve_hopper OBJECT ${kernels}/cuda_dense_hopper.cu ${kernels}/cuda_dense_stream.cu)
  set_target_properties(qog_solve_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(qog_solve_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  target_link_libraries(qog_solve_hopper PRIVATE qog_common)
  target_link_libraries(qog_solve_core PUBLIC ${CMAKE_DL_LIBS})
  target_link_libraries(qog_solve_core PUBLIC CUDA::cudart_static)
endif()

find_package(ZLIB REQUIRED)
add_library(qog_solve SHARED
  anneal.c auto.c bifurcation.c choice.c course.c exact.c methods.c population.c quantum.c search.c
  shortlist.c solve.c solve_options.c tabu.c tempering.c
  ants/aco.c ants/tours.c moves/moves.c moves/walk.c)
target_link_libraries(qog_solve PUBLIC qog PRIVATE qog_solve_core ZLIB::ZLIB)
# Loading the system's libstdc++ would break a library, such as conda's PyTorch, that brings a newer.
target_link_options(qog_solve PRIVATE LINKER:--exclude-libs,ALL -static-libstdc++)
set_target_properties(qog_solve PROPERTIES OUTPUT_NAME qog-solve VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})
qog_install_library(qog_solve solve "Search for the best solutions of a QoG model" qog)
