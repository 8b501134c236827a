find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# scripts/check-release has the checks that take a build of their own.
foreach(part install completion deb subproject libraries)
  add_test(NAME package_${part} COMMAND Python3::Interpreter -B -m unittest -v ${part}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(package_${part} PROPERTIES
    LABELS package
    ENVIRONMENT "CVOCL_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}"
    # Installing writes into the build folder.
    RESOURCE_LOCK installation)
endforeach()
