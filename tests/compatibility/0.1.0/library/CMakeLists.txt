cmake_minimum_required(VERSION 3.16)
project(program LANGUAGES CXX)

find_package(cvocl 0.1 REQUIRED)

add_executable(with_new_headers program.cpp)
target_link_libraries(with_new_headers PRIVATE cvocl::cvocl)

# What a program that was built at the time of the release asks of the library.
add_executable(with_old_headers program.cpp)
target_link_libraries(with_old_headers PRIVATE cvocl::cvocl)
target_include_directories(with_old_headers BEFORE PRIVATE ../include)
