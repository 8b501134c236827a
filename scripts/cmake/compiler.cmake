# How cvocl's own code is compiled. As a subproject, it sets nothing that outlives its folder.
if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14))
  message(FATAL_ERROR "cvocl needs GCC 11 or Clang 14; name a newer compiler with -DCMAKE_CXX_COMPILER=")
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no C++ modules, and the search for them needs a tool that Clang installs apart.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${CVOCL_WARNINGS_AS_ERRORS}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an impossible overlap or length inside std::string wherever a literal is added to one.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It takes every reference from a function that was handed a temporary, such as a name, for one to that.
  add_compile_options(-Wno-dangling-reference)
endif()
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR ample_megabytes "1800 * ${cores}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND megabytes GREATER ample_megabytes)
  # GCC then collects its garbage only beyond 1 GiB.
  add_compile_options(--param=ggc-min-heapsize=524288)
endif()

# The options for code that runs neither for each pixel nor for each call of the library.
set(CVOCL_COLD_CODE $<$<CONFIG:Release>:-Og>)
