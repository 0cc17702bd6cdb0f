# libqog-cluster. It takes only headers from OpenBLAS, LAPACKE, cuBLAS and cuSOLVER, and loads the
# libraries on first use.
set(kernels ${PROJECT_SOURCE_DIR}/kernels/cluster)

# Objects, so that tests can reach the steps.
add_library(qog_cluster_core OBJECT
  basis.c cluster.c components.c cover.c distances.c evolve.c labels.c motion.c operators.c run.c
  sigma.c plot.c shadow.c write.c ${kernels}/cpu.c ${kernels}/linear.c ${kernels}/spread.c)
target_include_directories(qog_cluster_core PUBLIC . ${kernels} PRIVATE ..)
target_include_directories(qog_cluster_core SYSTEM PRIVATE ${QOG_CBLAS_DIR} ${QOG_LAPACKE_DIR})
target_compile_options(qog_cluster_core PRIVATE $<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>)

# The parts of libqog that write files and draw, which it does not export.
add_library(qog_cluster_files STATIC
  "$<FILTER:$<TARGET_OBJECTS:qog_formats>,INCLUDE,/(infile|listener|output|span)\\.c>"
  "$<FILTER:$<TARGET_OBJECTS:qog_plot>,INCLUDE,/(canvas|font)\\.c>")
set_target_properties(qog_cluster_files PROPERTIES LINKER_LANGUAGE C)
find_package(ZLIB REQUIRED)
target_link_libraries(qog_cluster_files PUBLIC qog qog_common PkgConfig::LIBPNG ZLIB::ZLIB)
target_link_libraries(qog_cluster_core PUBLIC qog_cluster_files Threads::Threads ${CMAKE_DL_LIBS})
if(QOG_HAVE_CUDA)
  target_sources(qog_cluster_core PRIVATE ${kernels}/cuda.c ${kernels}/cuda_cells.cu)
  target_compile_definitions(qog_cluster_core PRIVATE QOG_CUDA_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(qog_cluster_core PUBLIC CUDA::cudart_static)
endif()

add_library(qog_cluster SHARED)
target_link_libraries(qog_cluster PUBLIC qog PRIVATE qog_cluster_core)
target_link_options(qog_cluster PRIVATE LINKER:--exclude-libs,ALL -static-libstdc++)
set_target_properties(qog_cluster PROPERTIES OUTPUT_NAME qog-cluster VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
qog_install_library(qog_cluster cluster "Dynamic quantum clustering on QoG's tables" qog)
