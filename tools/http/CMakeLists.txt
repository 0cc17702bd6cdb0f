option(QOG_HTTP "Build qog-http, if libmicrohttpd is found" ON)
if(NOT QOG_HTTP)
  message(STATUS "qog-http is not built: QOG_HTTP is off")
  return()
endif()
# Earlier releases may leave out the chunks by which a client tells a failed download.
pkg_check_modules(MICROHTTPD IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.75)
if(NOT MICROHTTPD_FOUND)
  message(STATUS "qog-http is not built: it needs libmicrohttpd-dev 0.9.75 or later")
  return()
endif()
find_package(ZLIB REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(qog_http_form STATIC form.c form_text.c multipart.c uploads.c)
target_include_directories(qog_http_form PUBLIC .)
target_link_libraries(qog_http_form PUBLIC qog_cli PkgConfig::MICROHTTPD
                                    PRIVATE PkgConfig::JANSSON ZLIB::ZLIB)

add_library(qog_http STATIC address.c daemon.c download.c exchange.c metrics.c models.c routes.c
                            solutions.c token.c)
qog_embed(qog_http qog_openapi_text openapi.json)
target_link_libraries(qog_http PUBLIC qog_http_form qog_cli_search Threads::Threads)

add_executable(qog-http main.c)
target_link_libraries(qog-http PRIVATE qog_http)
qog_install_program(qog-http)
install(FILES openapi.json DESTINATION ${CMAKE_INSTALL_DATADIR}/qog)
