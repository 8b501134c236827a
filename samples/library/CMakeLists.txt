cmake_minimum_required(VERSION 3.16)
project(edges LANGUAGES CXX)

find_package(cvocl 0.1 REQUIRED)

add_executable(edges edges.cpp)
target_link_libraries(edges PRIVATE cvocl::cvocl)

add_executable(motion motion.cpp)
target_link_libraries(motion PRIVATE cvocl::cvocl)
