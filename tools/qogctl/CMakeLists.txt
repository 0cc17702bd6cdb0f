add_executable(qogctl main.c loading.c models.c plot.c servers.c solutions.c)
target_link_libraries(qogctl PRIVATE qog_cli)
qog_install_program(qogctl)
