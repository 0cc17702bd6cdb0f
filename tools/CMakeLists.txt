# The programs use libqog's installed headers and common/, and nothing else of the project.
add_subdirectory(common)
add_subdirectory(qogctl)
add_subdirectory(solve)
add_subdirectory(http)
if(QOG_HAVE_CLUSTER)
  add_subdirectory(cluster)
endif()
add_subdirectory(bench)
