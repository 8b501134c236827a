add_executable(cvocl_manual_writer writer.cpp)
target_link_libraries(cvocl_manual_writer PRIVATE cvocl_cli)
target_compile_options(cvocl_manual_writer PRIVATE ${CVOCL_COLD_CODE})
set_target_properties(cvocl_manual_writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(template ${CMAKE_CURRENT_SOURCE_DIR}/cvocl.1.in)
set(page ${PROJECT_BINARY_DIR}/cvocl.1)
add_custom_command(
  OUTPUT ${page}
  COMMAND cvocl_manual_writer ${template} ${page}
  DEPENDS cvocl_manual_writer ${template}
  VERBATIM)
add_custom_target(cvocl_manual_page ALL DEPENDS ${page})
