# The programs use libqog's installed headers and common/, and nothing else of the project.
foreach(folder common qogctl solve bench)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
