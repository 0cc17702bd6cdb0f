add_library(qog_kernels STATIC
  backend.c bounds.c build_matrix.c build_table.c column.c emit.c expr.c linear.c memory.c
  program.c rewrite.c scatter.c scope.c simplify.c sort.c table.c table_forms.c task.c tiling.c
  grid.c loader.c shelf.c table_export.c writer.c
  cpu/backend.c cpu/cells.c cpu/entries.c cpu/fill.c cpu/frame.c cpu/lanes.c cpu/lookup.c
  cpu/narrow.c cpu/stages.c cpu/strip.c cpu/tiles.c
  overview.c)
target_include_directories(qog_kernels PUBLIC .)
target_link_libraries(qog_kernels PUBLIC qog_common Threads::Threads PRIVATE qog_opencl OpenMP::OpenMP_C)

# No floating-point exception is ever unmasked, and saying so lets comparisons be vectorised.
target_compile_options(qog_kernels PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-trapping-math>)

qog_embed(qog_kernels qog_text_numeric numeric.h)
qog_embed(qog_kernels qog_text_maths maths.h)
qog_embed(qog_kernels qog_text_target target.h)
qog_embed(qog_kernels qog_text_cells templates/cells.h)
qog_embed(qog_kernels qog_text_cuda_prelude cuda/prelude.cuh)
qog_embed(qog_kernels qog_text_cuda_kernels cuda/kernels.cuh)

if(QOG_HAVE_CUDA)
  find_package(ZLIB REQUIRED)
  target_sources(qog_kernels PRIVATE
    cuda/compiler.c cuda/device.c cuda/entries.c cuda/fixed.cu cuda/lane.c cuda/memory.c
    cuda/programs.c cuda/tiles.cu)
  target_compile_definitions(qog_kernels PRIVATE
    QOG_NVRTC_NAME="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
    QOG_NVRTC_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(qog_kernels PRIVATE CUDA::cudart_static ZLIB::ZLIB ${CMAKE_DL_LIBS})
else()
  target_sources(qog_kernels PRIVATE cuda/absent.c)
endif()

if(QOG_HAVE_OPENCL)
  target_sources(qog_kernels PRIVATE
    opencl/cells.c opencl/device.c opencl/lane.c opencl/memory.c opencl/programs.c)
  qog_embed(qog_kernels qog_text_opencl_prelude opencl/prelude.cl)
  qog_embed(qog_kernels qog_text_opencl_kernels opencl/kernels.cl)
else()
  target_sources(qog_kernels PRIVATE opencl/absent.c)
endif()
