# A user's project, which knows QoG only as an installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(qog 0.1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE qog::solve)
