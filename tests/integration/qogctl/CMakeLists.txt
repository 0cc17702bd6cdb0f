pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(qog_test_ctl STATIC ctl.c)
target_link_libraries(qog_test_ctl PUBLIC qog qog_common qog_test_support PkgConfig::JANSSON)
add_dependencies(qog_test_ctl qogd qogctl)

foreach(part cases data distances errors examples files libraries problems programs verbs writers)
  qog_test(qogctl_${part} SOURCES test_${part}.c LIBRARIES qog_test_ctl)
endforeach()
add_dependencies(test_qogctl_examples qog-solve)
add_dependencies(test_qogctl_libraries qog-solve)
qog_test(qogctl_plot SOURCES test_plot.c LIBRARIES qog_test_ctl PkgConfig::LIBPNG)
