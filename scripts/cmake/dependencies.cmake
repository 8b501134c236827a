# What cvocl cannot be built without, and the oldest version of each. src/io looks for what its optional modules need.

# cvocl_require(NAME FOUND_VERSION OLDEST DEBIAN_PACKAGE [HINT_IF_MISSING])
function(cvocl_require name found oldest package)
  set(remedy "Install ${package}, or name the prefix of another with -DCMAKE_PREFIX_PATH=")
  if("${found}" STREQUAL "")
    message(FATAL_ERROR "cvocl needs ${name} ${oldest} or later, and found none. ${remedy}\n${ARGN}")
  elseif("${found}" VERSION_LESS "${oldest}")
    message(FATAL_ERROR "cvocl needs ${name} ${oldest} or later, and found ${found}. ${remedy}\n"
                        "Then delete ${CMAKE_BINARY_DIR}/CMakeCache.txt, which remembers the old one.")
  endif()
endfunction()

# For a library with a CMake package. Asked for a version, some would refuse a later major one.
macro(cvocl_require_package name oldest package)
  find_package(${name} QUIET)
  cvocl_require(${name} "${${name}_VERSION}" ${oldest} ${package})
endmacro()

# For one that pkg-config knows. It joins the list `still_libraries`.
macro(cvocl_require_module name module oldest package)
  pkg_check_modules(cvocl_${module} QUIET ${module})
  cvocl_require(${name} "${cvocl_${module}_VERSION}" ${oldest} ${package}
                "If it is installed, one that it needs is missing, which `pkg-config --cflags ${module}` names.")
  list(APPEND still_libraries ${module})
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/opencv_modules.cmake)
# CMake would pass over it in silence, and take another OpenCV.
if(OpenCV_DIR AND NOT TARGET opencv_core)
  get_filename_component(opencv_package ${OpenCV_DIR}/OpenCVConfig.cmake ABSOLUTE)
  if(NOT EXISTS ${opencv_package})
    message(FATAL_ERROR "There is no ${opencv_package}. Set OpenCV_DIR to the folder that has that file, or to nothing.")
  endif()
endif()
# Only OpenCV 5 has the last.
cvocl_find_opencv(core imgproc photo geometry)
cvocl_require(OpenCV "${CVOCL_OPENCV_VERSION}" 4.5 libopencv-photo-dev)
if(NOT TARGET opencv::photo)
  message(FATAL_ERROR "cvocl needs OpenCV's imgproc and photo modules. Install libopencv-photo-dev, or name your own "
                      "build with -DOpenCV_DIR=")
endif()
if(CVOCL_OPENCV_VERSION VERSION_LESS 4.6)
  # Its points and sizes have copy constructors of their own, so each loop over them would be warned of.
  add_compile_options(-Wno-range-loop-construct)
endif()
find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  unset(OpenCL_VERSION_STRING)
endif()
cvocl_require("the headers and loader of OpenCL" "${OpenCL_VERSION_STRING}" 1.2 ocl-icd-opencl-dev)
find_package(Threads REQUIRED)
if(NOT TARGET fmt::fmt)
  cvocl_require_package(fmt 8.1 libfmt-dev)
endif()
if(NOT TARGET lcms2::lcms2)
  # Found without pkg-config, which a project that builds only the library may lack.
  find_path(CVOCL_LCMS2_INCLUDE_DIR lcms2.h)
  find_library(CVOCL_LCMS2_LIBRARY lcms2)
  set(lcms_version "")
  if(CVOCL_LCMS2_INCLUDE_DIR AND CVOCL_LCMS2_LIBRARY)
    # 2.12 is 2120.
    file(STRINGS ${CVOCL_LCMS2_INCLUDE_DIR}/lcms2.h lcms_version REGEX "^#define LCMS_VERSION ")
    string(REGEX REPLACE ".* ([0-9])0?([0-9]+)[0-9].*" "\\1.\\2" lcms_version "${lcms_version}")
  endif()
  cvocl_require("Little CMS" "${lcms_version}" 2.12 liblcms2-dev)
  add_library(lcms2::lcms2 UNKNOWN IMPORTED)
  set_target_properties(lcms2::lcms2 PROPERTIES IMPORTED_LOCATION ${CVOCL_LCMS2_LIBRARY}
                                                INTERFACE_INCLUDE_DIRECTORIES ${CVOCL_LCMS2_INCLUDE_DIR})
endif()

if(CVOCL_BUILD_PROGRAM)
  cvocl_require_package(spdlog 1.9 libspdlog-dev)
  cvocl_require_package(CLI11 2.1 libcli11-dev)
  cvocl_require_package(nlohmann_json 3.10 nlohmann-json3-dev)
  find_package(PkgConfig REQUIRED)
  set(still_libraries "")
  cvocl_require_module(libvips vips-cpp 8.12 libvips-dev)
  cvocl_require_module(libdeflate libdeflate 1.10 libdeflate-dev)
  cvocl_require_module(libexif libexif 0.6.24 libexif-dev)
  cvocl_require_module(libjpeg-turbo libjpeg 2.1 libjpeg-dev)
  cvocl_require_module(libxml2 libxml-2.0 2.9 libxml2-dev)
  cvocl_require_module(libtiff libtiff-4 4.3 libtiff-dev)
  cvocl_require_module(zlib zlib 1.2 zlib1g-dev)
  pkg_check_modules(vips QUIET REQUIRED IMPORTED_TARGET ${still_libraries})
  # Ubuntu 22.04's libvips passes this on from a library of its own, and it would void the precompiled headers.
  list(REMOVE_ITEM vips_CFLAGS_OTHER -fopenmp)
  set_target_properties(PkgConfig::vips PROPERTIES INTERFACE_COMPILE_OPTIONS "${vips_CFLAGS_OTHER}")
elseif(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json QUIET)
endif()
