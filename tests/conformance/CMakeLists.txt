add_library(qog_conformance STATIC example.c example_kinds.c oracle.c session.c shards.c snapshot.c)
target_include_directories(qog_conformance PUBLIC .)
target_link_libraries(qog_conformance PUBLIC qog qog_common qog_test_support OpenMP::OpenMP_C)
if(QOG_HAVE_CUDA)
  target_link_libraries(qog_conformance PRIVATE CUDA::cudart_static)
endif()

# conformance_on(NAME TARGET SHARDS) runs a program on another target, split over processes.
function(conformance_on name target shards)
  set(labels conformance ${target})
  list(TRANSFORM labels REPLACE cuda gpu)
  foreach(shard RANGE 1 ${shards})
    set(entry conformance_${name}_${target})
    if(shards GREATER 1)
      string(APPEND entry _${shard})
    endif()
    add_test(NAME ${entry} COMMAND test_conformance_${name} ${target} ${shard} ${shards}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${entry} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS "${labels}")
  endforeach()
endfunction()

foreach(name cells known refusals large shards)
  qog_test(conformance_${name} SOURCES test_${name}.c LIBRARIES qog_conformance LABELS conformance)
endforeach()
qog_test(conformance_random
         SOURCES test_random.c random/expressions.c random/families.c random/landscape.c
                 random/meaning.c random/parts.c random/puzzle_draw.c random/puzzle_judge.c
                 random/puzzle_print.c
         LIBRARIES qog_conformance LABELS conformance)

conformance_on(cells cuda 8)
conformance_on(random cuda 4)
conformance_on(known cuda 1)
conformance_on(refusals cuda 2)
conformance_on(large cuda 1)
conformance_on(shards cuda 8)

conformance_on(cells nvrtc 2)
conformance_on(known nvrtc 1)
conformance_on(random nvrtc 1)

# PoCL is slow to compile, so this is one shard of many. Its main example is a tour. A new example
# moves the others between shards, so choose again then.
add_test(NAME conformance_cells_opencl COMMAND test_conformance_cells opencl 45 54
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(conformance_cells_opencl PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                                                         LABELS "conformance;opencl")
