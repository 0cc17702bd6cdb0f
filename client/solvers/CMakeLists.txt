# The engines and the techniques that need no server, so that tests can run them on their own arrays.
add_library(qog_solve_core STATIC
  cpu/cpu_cubes.c cpu/cpu_engine.c cpu/cpu_replicas.c cpu/cpu_rows.c
  cpu/cpu_swarm.c gaits.c
  cpu/cpu_tabu.c
  descent.c enumeration.c landscape.c schedule.c shapes.c slack.c)
target_sources(qog_solve_core PRIVATE colouring.c resample.c cpu/cpu_packs.c)
set(kernels ${PROJECT_SOURCE_DIR}/kernels/solvers)
target_include_directories(qog_solve_core PUBLIC . ${kernels})
target_compile_options(qog_solve_core PUBLIC $<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>
                                      PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-trapping-math>)
target_link_libraries(qog_solve_core PUBLIC qog_common Threads::Threads)
if(QOG_HAVE_CUDA)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_cubes.cu ${kernels}/cuda_engine.cu
                                        ${kernels}/cuda_replicas.cu ${kernels}/cuda_rows.cu)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_tabu.cu)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_packs.cu ${kernels}/cuda_visit_plan.cu)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_dense.cu ${kernels}/cuda_dense_panels.cu
                                        ${kernels}/cuda_dense_rows.cu ${kernels}/cuda_swarm.cu
                                        ${kernels}/cuda_dense_chain.cu $<TARGET_OBJECTS:qog_solve_hopper>)
  # Instructions that only Hopper has. Other GPUs find no code for them, and use their twins.
  add_library(qog_solve_hopper OBJECT ${kernels}/cuda_dense_hopper.cu)
  set_target_properties(qog_solve_hopper PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(qog_solve_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  target_link_libraries(qog_solve_hopper PRIVATE qog_common)
  target_link_libraries(qog_solve_core PUBLIC ${CMAKE_DL_LIBS})
  target_link_libraries(qog_solve_core PUBLIC CUDA::cudart_static)
endif()

find_package(ZLIB REQUIRED)
add_library(qog_solve SHARED anneal.c auto.c choice.c exact.c search.c shortlist.c solve.c tabu.c)
target_sources(qog_solve PRIVATE methods.c solve_options.c)
target_sources(qog_solve PRIVATE bifurcation.c course.c population.c quantum.c tempering.c)
target_link_libraries(qog_solve PUBLIC qog PRIVATE qog_solve_core ZLIB::ZLIB)
# Loading the system's libstdc++ would break a library, such as conda's PyTorch, that brings a newer.
target_link_options(qog_solve PRIVATE LINKER:--exclude-libs,ALL -static-libstdc++)
set_target_properties(qog_solve PROPERTIES OUTPUT_NAME qog-solve VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})
qog_install_library(qog_solve solve "Search for the best solutions of a QoG model" qog)

# Moves that keep a model's constraints.
target_sources(qog_solve_core PRIVATE cpu/cpu_chains.c moves/chains.c moves/claims.c moves/fit.c moves/heat.c
                                      moves/mixing.c moves/moveset.c moves/values.c)
target_sources(qog_solve PRIVATE moves/moves.c moves/walk.c)
if(QOG_HAVE_CUDA)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_chains.cu)
endif()

# The ant colony.
target_sources(qog_solve_core PRIVATE ants/colony.c cpu/cpu_ants.c cpu/cpu_survey.c)
target_sources(qog_solve PRIVATE ants/aco.c ants/tours.c)
if(QOG_HAVE_CUDA)
  target_sources(qog_solve_core PRIVATE ${kernels}/cuda_ants.cu)
endif()
