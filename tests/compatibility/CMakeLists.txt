set(parts commands stored_files)
if(CVOCL_INSTALL)
  list(APPEND parts library)
endif()
foreach(part IN LISTS parts)
  add_test(NAME compatibility_${part} COMMAND ${CVOCL_REFERENCE_PYTHON} -B -m unittest -v ${part}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(compatibility_${part} PROPERTIES ENVIRONMENT
    "CVOCL=$<TARGET_FILE:cvocl>;CVOCL_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endforeach()
if(CVOCL_INSTALL)
  set_tests_properties(compatibility_library PROPERTIES RESOURCE_LOCK installation)
endif()

# The programs are built against the installed copy. This gives clang-tidy their flags.
file(GLOB programs CONFIGURE_DEPENDS */library/*.cpp)
add_library(released_programs OBJECT EXCLUDE_FROM_ALL ${programs})
target_link_libraries(released_programs PRIVATE cvocl::cvocl)
