# The part of libqog's interface that the server needs too. A process holds one copy of it:
# libqog's, or the one linked into the server.
add_library(qog_base OBJECT error.c types.c)
target_link_libraries(qog_base PUBLIC qog_headers)

# Helpers with no state. Whoever links them also links qog_base or libqog.
add_library(qog_common STATIC arena.c cache.c number.c sized.c text.c)
target_include_directories(qog_common PUBLIC .)
target_link_libraries(qog_common PUBLIC qog_headers m)
