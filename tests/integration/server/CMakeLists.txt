# These run on whichever back end `auto` picks.
add_library(qog_server_fixture STATIC fixture.c peer.c)
target_link_libraries(qog_server_fixture PUBLIC qog_test_support qog qog_proto Threads::Threads)
foreach(topic drafts examples lifetime memory models overview process views wire)
  qog_test(server_${topic} SOURCES test_${topic}.c LIBRARIES qog_server_fixture LABELS gpu)
endforeach()

qog_test(server_install SOURCES test_install.c LIBRARIES qog_test_support)
set_tests_properties(server_install PROPERTIES ENVIRONMENT
  "QOG_BUILD_DIR=${PROJECT_BINARY_DIR};QOG_CMAKE=${CMAKE_COMMAND};QOG_CC=${CMAKE_C_COMPILER};QOG_NM=${CMAKE_NM};QOG_LIBDIR=${CMAKE_INSTALL_LIBDIR};QOG_SANITIZE=${QOG_SANITIZE}")
