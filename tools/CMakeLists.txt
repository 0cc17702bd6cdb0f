# The programs use libqog's installed headers and common/, and nothing else of the project.
add_subdirectory(common)
add_subdirectory(qogctl)
add_subdirectory(solve)
add_subdirectory(http)
add_subdirectory(bench)
