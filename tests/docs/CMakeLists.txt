# The benchmarks need the libraries that the references do.
add_test(NAME docs_pages COMMAND ${CVOCL_REFERENCE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check)
add_test(NAME docs_faults COMMAND ${CVOCL_REFERENCE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_test.py)
add_test(NAME docs_generated COMMAND ${PROJECT_SOURCE_DIR}/scripts/update-docs --check)
set_tests_properties(docs_pages docs_faults docs_generated PROPERTIES ENVIRONMENT CVOCL=$<TARGET_FILE:cvocl>)
