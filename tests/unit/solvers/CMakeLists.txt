add_library(qog_test_qubo STATIC qubo.c twins.c)
target_link_libraries(qog_test_qubo PUBLIC qog_solve_core qog_test_support)

foreach(part gaits shapes techniques)
  qog_test(solvers_${part} SOURCES test_${part}.c LIBRARIES qog_test_qubo qog_base)
endforeach()

set(targets cpu)
if(QOG_HAVE_CUDA)
  list(APPEND targets cuda)
  set(cuda_labels gpu)
  qog_test(solvers_dense SOURCES test_dense.c LIBRARIES qog_test_qubo qog_base LABELS gpu)
endif()
foreach(target IN LISTS targets)
  add_library(qog_test_on_${target} OBJECT target_${target}.c)
  target_link_libraries(qog_test_on_${target} PUBLIC qog_test_qubo)
endforeach()

# on_each_engine(NAME LIBRARY SOURCE...) adds the tests NAME_cpu and NAME_cuda.
function(on_each_engine name library)
  add_library(qog_${name}_tests OBJECT ${ARGN})
  target_link_libraries(qog_${name}_tests PRIVATE qog_test_qubo)
  foreach(target IN LISTS targets)
    qog_test(${name}_${target} SOURCES $<TARGET_OBJECTS:qog_${name}_tests>
             LIBRARIES qog_test_on_${target} ${library} LABELS ${${target}_labels})
  endforeach()
endfunction()

on_each_engine(solvers qog_base test_engine.c test_enumeration.c test_rows.c test_swarm.c
               test_sweeps.c)
on_each_engine(solvers_ants qog_base test_ants.c)
on_each_engine(solvers_tabu qog_base test_tabu.c)
on_each_engine(solvers_chains qog rig.c test_chains.c)
foreach(target IN LISTS targets)
  add_dependencies(test_solvers_chains_${target} qogd)
endforeach()
