# These run on whichever back end `auto` picks.
add_library(qog_server_fixture STATIC fixture.c peer.c)
target_link_libraries(qog_server_fixture PUBLIC qog_test_support qog qog_line Threads::Threads)
foreach(topic drafts examples lifetime memory models overview process spares views wire)
  qog_test(server_${topic} SOURCES test_${topic}.c LIBRARIES qog_server_fixture LABELS gpu)
endforeach()

qog_test(server_limits SOURCES test_limits.c LIBRARIES qog_server_fixture LABELS gpu)
qog_test(server_activation SOURCES test_activation.c LIBRARIES qog_server_fixture)

find_package(ZLIB REQUIRED)
target_sources(qog_server_fixture PRIVATE saved.c)
qog_test(server_state SOURCES test_state.c LIBRARIES qog_server_fixture LABELS gpu)
qog_test(server_kills SOURCES test_kills.c LIBRARIES qog_server_fixture LABELS gpu)
qog_test(server_damage SOURCES test_damage.c LIBRARIES qog_server_fixture ZLIB::ZLIB)
qog_test(server_access SOURCES test_access.c LIBRARIES qog_server_fixture LABELS gpu)

add_executable(qogd_faulty faulty.c ${PROJECT_SOURCE_DIR}/server/main.c)
target_link_libraries(qogd_faulty PRIVATE qog_base qog_daemon)
target_link_options(qogd_faulty PRIVATE LINKER:--wrap=qog_checked_build,--wrap=fsync)
set_target_properties(qogd_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
qog_test(server_fault SOURCES test_fault.c LIBRARIES qog_server_fixture LABELS gpu)
add_dependencies(test_server_fault qogd_faulty)

qog_test(server_allocation SOURCES test_allocation.c LIBRARIES qog_daemon qog_server_fixture)
foreach(function aligned_alloc calloc free malloc realloc strdup)
  target_link_options(test_server_allocation PRIVATE LINKER:--wrap=${function})
endforeach()
