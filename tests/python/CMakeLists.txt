find_package(Python REQUIRED COMPONENTS Interpreter)
set(interpreter Python::Interpreter)

# In every build, so that clang-tidy has its flags.
add_executable(sanitized_python EXCLUDE_FROM_ALL ../sanitizers/python.cpp)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize=)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Embed)
  set(interpreter sanitized_python)
  set_target_properties(sanitized_python PROPERTIES EXCLUDE_FROM_ALL OFF)
  target_link_libraries(sanitized_python PRIVATE Python::Python)
  # Beside the virtual environment's own interpreter, it finds the same packages.
  set_target_properties(sanitized_python PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/venv/bin)
endif()

file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM module)
  string(REPLACE _test "" name python_${module})
  add_test(NAME ${name} COMMAND ${interpreter} -m pytest -q -p no:cacheprovider ${file}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1;CVOCL=$<TARGET_FILE:cvocl>;OPENCV_OPENCL_CACHE_WRITE=0")
endforeach()
