add_library(qog_cli STATIC console.c flags.c json.c options.c result.c)
target_include_directories(qog_cli PUBLIC .)
target_link_libraries(qog_cli PUBLIC qog qog_common)
