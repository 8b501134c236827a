# CPack runs this on the staged files, to put them as Debian's policy wants them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
set(doc ${share}/doc/cvocl)

file(REMOVE ${doc}/LICENSE)
file(READ ${CPACK_CVOCL_LICENSE} license)
configure_file(${CMAKE_CURRENT_LIST_DIR}/copyright.in ${doc}/copyright @ONLY NO_SOURCE_PERMISSIONS)

if(EXISTS ${share}/man)
  execute_process(COMMAND gzip -9n ${share}/man/man1/cvocl.1 COMMAND_ERROR_IS_FATAL ANY)
  # Debian's zsh looks in site-functions only under /usr/local.
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
