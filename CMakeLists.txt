cmake_minimum_required(VERSION 3.22)
project(QoG VERSION 0.1.0 DESCRIPTION "QUBO on GPU" LANGUAGES C)

option(QOG_CUDA "Build the CUDA back end and solvers, if a CUDA toolkit is found" ON)
option(QOG_WERROR "Treat warnings as errors" OFF)
set(QOG_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(CTest)
include(Toolchain)
include(Embed)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

add_library(qog_headers INTERFACE)
target_include_directories(qog_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)
install(DIRECTORY include/qog DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

foreach(folder common kernels server/model proto server client tools examples)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
