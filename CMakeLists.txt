cmake_minimum_required(VERSION 3.22)
project(cvocl VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "OpenCL filters and your own kernels for images, video and cameras")

option(CVOCL_BUILD_PROGRAM "Build the cvocl program as well as the library" ${PROJECT_IS_TOP_LEVEL})
option(CVOCL_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(CVOCL_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
include(CMakeDependentOption)
cmake_dependent_option(CVOCL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} CVOCL_BUILD_PROGRAM OFF)

include(scripts/cmake/compiler.cmake)
include(scripts/cmake/precompiled_headers.cmake)
include(scripts/cmake/dependencies.cmake)

add_subdirectory(src)
if(CVOCL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
