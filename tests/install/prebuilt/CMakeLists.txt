# Stands in for the root's CMakeLists.txt, so that pip packs the build in QOG_BUILD_DIR as it is.
cmake_minimum_required(VERSION 3.22)
project(prebuilt LANGUAGES NONE)

include(../../../packaging/wheel.cmake)
qog_install_wheel(${QOG_BUILD_DIR})
