# `cpack` in the build folder makes a .deb for the distribution that it runs on.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cvocl authors" CACHE STRING "The package's maintainer, as Name <address>")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION [[
cvocl runs image filters and your own OpenCL kernels on photos, folders, video
and webcams, and measures what OpenCL gains over the CPU.

This package has the program, the C++ library with its headers and CMake
package, and the documentation.]])

# The modules are scanned too, so FFmpeg and highgui are among the dependencies.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Any GPU's driver satisfies this, and with none the built-in filters still run on the CPU.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libopencv-core-dev")
# CPack could write this, but would warn about each module.
file(CONFIGURE OUTPUT shlibs CONTENT "libcvocl ${PROJECT_VERSION_MAJOR} cvocl (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs ${CMAKE_CURRENT_SOURCE_DIR}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/conform.cmake)
set(CPACK_CVOCL_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
include(CPack)
