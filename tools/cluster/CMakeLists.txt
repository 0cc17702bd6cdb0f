add_executable(qog-cluster main.c answer.c)
set_target_properties(qog-cluster PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(qog-cluster PRIVATE qog_cli qog_cluster)
qog_install_program(qog-cluster)
