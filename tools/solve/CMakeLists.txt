add_executable(qog-solve main.c answer.c request.c source.c)
target_link_libraries(qog-solve PRIVATE qog_cli_search)
qog_install_program(qog-solve)
