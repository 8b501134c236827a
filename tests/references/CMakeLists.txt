# Debian's libraries belong to its own interpreter, whichever comes first on the PATH. scripts/test builds on that.
find_program(CVOCL_REFERENCE_PYTHON python3 HINTS ${PROJECT_BINARY_DIR}/venv/bin /usr/bin REQUIRED)

file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM module)
  string(REPLACE _test "" name references_${module})
  add_test(NAME ${name} COMMAND ${CVOCL_REFERENCE_PYTHON} -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "CVOCL=$<TARGET_FILE:cvocl>;OPENCV_OPENCL_CACHE_WRITE=0")
endforeach()
