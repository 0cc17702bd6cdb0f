pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
find_package(ZLIB REQUIRED)

# Answers requests. It cannot see libuv.
add_library(qog_gateway STATIC gateway.c ledger.c log.c options.c pool.c request_draft.c
                               request_model.c request_overview.c request_report.c
                               request_solution.c request_view.c session.c
                               source.c source_order.c spares.c store.c views.c watch.c workers.c)
target_sources(qog_gateway PRIVATE state_commit.c state_file.c state_folder.c state_pool.c
                                   state_recipe.c state_restore.c state_table.c)
target_include_directories(qog_gateway PUBLIC .)
target_link_libraries(qog_gateway PUBLIC qog_model qog_kernels qog_proto Threads::Threads ZLIB::ZLIB)

add_library(qog_daemon STATIC connection.c daemon.c endpoint.c events.c)
target_link_libraries(qog_daemon PUBLIC qog_gateway PkgConfig::LIBUV)

add_executable(qogd main.c)
target_link_libraries(qogd PRIVATE qog_base qog_daemon)
qog_install_program(qogd)
