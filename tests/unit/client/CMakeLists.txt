find_package(ZLIB REQUIRED)
# libqog does not export the calls that adopt arrays, so their file is compiled in.
qog_test(recipe SOURCES test_recipe.c ${PROJECT_SOURCE_DIR}/client/recipe_table.c
         LIBRARIES qog_test_support qog qog_proto qog_recipe_private ZLIB::ZLIB)
