find_package(ZLIB REQUIRED)
# libqog does not export the calls that adopt arrays, so their file is compiled in.
qog_test(recipe SOURCES test_recipe.c ${PROJECT_SOURCE_DIR}/client/recipe_table.c
         LIBRARIES qog_test_support qog qog_proto qog_recipe_private ZLIB::ZLIB)

if(QOG_HAVE_CUDA)
  qog_test(openings SOURCES test_openings.c ${PROJECT_SOURCE_DIR}/client/gpu.c
           LIBRARIES qog_test_support qog_base qog_common qog_recipe_private Threads::Threads)
  target_include_directories(test_openings SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_options(test_openings PRIVATE LINKER:--wrap=dlopen,--wrap=dlsym)
endif()
