# The Debian package: `cpack` in the build folder.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME qog)
set(CPACK_PACKAGE_CONTACT QoG)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "QUBO matrices built on the GPU and shared with no copy")
set(CPACK_PACKAGE_DESCRIPTION [[
A server that compiles algebra into QUBO matrices, on an NVIDIA GPU or on the
CPU, and shares them with solver processes. This package has the server, its
command-line programs and solvers, the C libraries with their headers, and
the Python package.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# The service file names qogd by its final path, so the prefix must not include the staging folder.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/stage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
# CUDA's runtime is linked in, and NVRTC and the drivers are loaded on first use, so none shows here.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.10), python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, opencl-icd, ocl-icd-libopencl1, openmpi-bin, python3-scipy")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/debian/)
# For packages that link with the public libraries.
set(provider "${PROJECT_VERSION_MAJOR} qog (>= ${PROJECT_VERSION})")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/shlibs "libqog ${provider}\nlibqog-solve ${provider}\n")
if(QOG_HAVE_CLUSTER)
  file(APPEND ${CMAKE_CURRENT_BINARY_DIR}/shlibs "libqog-cluster ${provider}\n")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libopenblas0, liblapacke")
endif()
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
