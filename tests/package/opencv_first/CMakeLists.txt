# A project that has OpenCV's own target before it looks for cvocl. The target stands in for that of the version
# PRETEND, since OpenCV's CMake package need not be installed.
cmake_minimum_required(VERSION 3.16)
project(opencv_first LANGUAGES CXX)

string(REPLACE . ";" numbers ${PRETEND})
list(POP_FRONT numbers major minor)
file(WRITE ${PROJECT_BINARY_DIR}/opencv2/core/version.hpp
     "#define CV_VERSION_MAJOR    ${major}\n#define CV_VERSION_MINOR    ${minor}\n")
add_library(opencv_core INTERFACE IMPORTED)
target_include_directories(opencv_core INTERFACE ${PROJECT_BINARY_DIR})

find_package(cvocl 0.1 REQUIRED)
# Several folders of one project may ask.
find_package(cvocl REQUIRED)
get_target_property(ours cvocl::cvocl INTERFACE_LINK_LIBRARIES)
get_target_property(theirs ${ours} INTERFACE_LINK_LIBRARIES)
message(STATUS "cvocl links ${theirs}")
