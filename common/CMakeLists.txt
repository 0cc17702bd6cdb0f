# The part of libqog's interface that the server needs too. A process holds one copy of it:
# libqog's, or the one linked into the server.
add_library(qog_base OBJECT error.c shard.c types.c)
target_link_libraries(qog_base PUBLIC qog_headers)

# Helpers with no state. Whoever links them also links qog_base or libqog.
add_library(qog_common STATIC arena.c cache.c number.c pages.c path.c sized.c text.c)
target_include_directories(qog_common PUBLIC .)
target_link_libraries(qog_common PUBLIC qog_headers m)

# The list of OpenCL devices. Only the headers are needed: the loader is loaded on first use.
add_library(qog_opencl STATIC)
target_link_libraries(qog_opencl PUBLIC qog_common PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(QOG_HAVE_OPENCL)
  target_sources(qog_opencl PRIVATE opencl.c)
  target_include_directories(qog_opencl SYSTEM PUBLIC ${QOG_OPENCL_HEADERS})
else()
  target_sources(qog_opencl PRIVATE opencl_absent.c)
endif()
