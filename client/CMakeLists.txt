add_library(qog SHARED recipe.c recipe_table.c)
target_include_directories(qog PRIVATE .)
target_link_libraries(qog PUBLIC qog_headers
                          PRIVATE qog_base qog_common qog_proto Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(qog PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(qog PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                     LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS qog)

# For tests that look inside a recipe.
add_library(qog_recipe_private INTERFACE)
target_include_directories(qog_recipe_private INTERFACE .)

foreach(folder formats problems solvers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
