add_library(qog_cli STATIC bits.c console.c flags.c json.c options.c overview.c result.c summary.c
                           warming.c)
target_include_directories(qog_cli PUBLIC .)
target_link_libraries(qog_cli PUBLIC qog qog_common Threads::Threads)

add_library(qog_cli_search STATIC search.c)
target_link_libraries(qog_cli_search PUBLIC qog_cli qog_solve)
