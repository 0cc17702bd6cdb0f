# qogd as a build without OpenCL has it. Its own objects come before the libraries' members.
add_executable(qogd_without_opencl ${PROJECT_SOURCE_DIR}/server/main.c
               ${PROJECT_SOURCE_DIR}/common/opencl_absent.c
               ${PROJECT_SOURCE_DIR}/kernels/opencl/absent.c)
target_link_libraries(qogd_without_opencl PRIVATE qog_base qog_daemon)
set_target_properties(qogd_without_opencl PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

qog_test(opencl SOURCES test_opencl.c LIBRARIES qog_server_fixture LABELS opencl)
target_include_directories(test_opencl PRIVATE ../server)
add_dependencies(test_opencl qogd_without_opencl)

if(QOG_HAVE_OPENCL)
  add_library(mock_loader SHARED mock_loader.c)
  target_include_directories(mock_loader PRIVATE
                             $<TARGET_PROPERTY:qog_opencl,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(mock_loader PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(mock_loader PROPERTIES
                        OUTPUT_NAME OpenCL SUFFIX .so.1 NO_SONAME ON C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/mock)
  add_dependencies(test_opencl mock_loader)
endif()
