# What client and server both speak. Whoever links it also links qog_base.
add_library(qog_proto STATIC sealed.c)
target_include_directories(qog_proto PUBLIC .)
target_link_libraries(qog_proto PUBLIC qog_common)
