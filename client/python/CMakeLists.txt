# What the package `qog` cannot do from Python. The interpreter that loads it has its Py symbols.
add_library(qog_python MODULE native/buffer.c native/callbacks.c native/dlpack.c)
target_link_libraries(qog_python PRIVATE qog_headers qog_common)
set_target_properties(qog_python PROPERTIES OUTPUT_NAME qog-python)
add_dependencies(qog_python qog qog_solve qogd)
install(TARGETS qog_python LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
