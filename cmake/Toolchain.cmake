# Compiler flags and output folders for every target. Sets QOG_HAVE_CUDA.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# One search path serves the build tree and an installation. Given two, CMake pads the first with
# empty entries, and the loader takes those for the working folder.
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN/${to_libraries}" "$ORIGIN/../lib")
list(REMOVE_DUPLICATES CMAKE_INSTALL_RPATH)
if(CMAKE_INSTALL_LIBDIR MATCHES /)
  list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN") # from one library to another, in lib/x86_64-linux-gnu
endif()
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

add_compile_definitions(_GNU_SOURCE QOG_VERSION="${PROJECT_VERSION}")

# Without contraction the CPU rounds each product as the GPU does, so both give the same bytes.
set(host_flags -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
               -ffp-contract=off -fno-math-errno)
if(QOG_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(QOG_SANITIZE)
  list(APPEND host_flags -fsanitize=${QOG_SANITIZE} -fno-sanitize-recover=all
                         -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${QOG_SANITIZE})
endif()
if(QOG_FUZZ)
  list(APPEND host_flags -fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
  add_compile_definitions(QOG_FUZZ)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${host_flags}>")

set(QOG_HAVE_CUDA OFF)
if(QOG_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(QOG_HAVE_CUDA ON)
  endif()
endif()
if(QOG_HAVE_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # Machine code for Hopper. The driver compiles the PTX for every other GPU from 7.5 on.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  add_compile_definitions(QOG_HAVE_CUDA)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
  if(QOG_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  endif()
  message(STATUS "QoG: building with CUDA ${CUDAToolkit_VERSION}")
else()
  message(STATUS "QoG: building without CUDA; everything runs on the CPU")
endif()
