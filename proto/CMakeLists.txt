pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(QOG_PROTOC protoc-c REQUIRED)

add_custom_command(
  OUTPUT qog.pb-c.c qog.pb-c.h
  COMMAND ${QOG_PROTOC} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. qog.proto
  DEPENDS qog.proto
  VERBATIM)

# What client and server both speak. Whoever links it also links qog_base.
add_library(qog_proto STATIC address.c incoming.c outgoing.c read.c reader.c sealed.c write.c
                             ${CMAKE_CURRENT_BINARY_DIR}/qog.pb-c.c)
target_include_directories(qog_proto PUBLIC . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(qog_proto PUBLIC qog_common PkgConfig::PROTOBUF_C)
