add_library(qog SHARED answer.c call.c connect.c connection.c copy.c devices.c draft.c lease.c
                       model.c overview.c recipe.c recipe_table.c recipe_write.c server.c start.c
                       view.c)
target_sources(qog PRIVATE recipe_bytes.c)
if(QOG_HAVE_CUDA)
  # Only the driver's header: libcuda is loaded on first use.
  target_sources(qog PRIVATE gpu.c)
  target_include_directories(qog SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(qog PRIVATE gpu_none.c)
endif()
file(RELATIVE_PATH to_programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(start.c PROPERTIES
                            COMPILE_DEFINITIONS QOG_LIBRARY_TO_PROGRAMS="${to_programs}")
target_include_directories(qog PRIVATE .)
target_link_libraries(qog PUBLIC $<BUILD_INTERFACE:qog_headers>
                          PRIVATE qog_base qog_common qog_opencl qog_proto Threads::Threads
                                  ${CMAKE_DL_LIBS})
target_link_options(qog PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(qog PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                     LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
qog_install_library(qog qog "Build QUBO matrices in the QoG server, and map them")

# For tests that look inside a recipe.
add_library(qog_recipe_private INTERFACE)
target_include_directories(qog_recipe_private INTERFACE .)

add_subdirectory(formats)
add_subdirectory(plot)
add_subdirectory(problems)
add_subdirectory(python)
add_subdirectory(solvers)
if(QOG_HAVE_CLUSTER)
  add_subdirectory(cluster)
  add_dependencies(qog_python qog_cluster)
endif()
