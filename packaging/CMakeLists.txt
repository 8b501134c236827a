# What is installed, and where. No file names the prefix, so an installation can be moved.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cvocl)
install(TARGETS cvocl_library EXPORT cvoclTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/cvocl TYPE INCLUDE)
install(EXPORT cvoclTargets NAMESPACE cvocl:: DESTINATION ${config_folder})
if(OpenCV_DIR)
  set(opencv_hint ${OpenCV_DIR})
endif()
configure_file(cvoclConfig.cmake.in cvoclConfig.cmake @ONLY)
write_basic_package_version_file(cvoclConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cvoclConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/cvoclConfigVersion.cmake
              ${PROJECT_SOURCE_DIR}/scripts/cmake/opencv_modules.cmake
        DESTINATION ${config_folder})

# Not CMAKE_INSTALL_DOCDIR, which in a subproject is the parent's.
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/cvocl)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${doc_folder})

add_custom_target(cvocl_installable)
add_dependencies(cvocl_installable cvocl_library)
set(binaries cvocl_library)

if(CVOCL_BUILD_PROGRAM)
  install(TARGETS cvocl)
  get_property(modules TARGET cvocl PROPERTY CVOCL_MODULES)
  if(modules)
    install(TARGETS ${modules} DESTINATION ${CMAKE_INSTALL_LIBDIR}/cvocl)
  endif()
  list(APPEND binaries cvocl ${modules})

  add_subdirectory(manual_page)
  add_dependencies(cvocl_installable cvocl cvocl_manual_page)
  install(FILES ${PROJECT_BINARY_DIR}/cvocl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

  set(scripts ${PROJECT_SOURCE_DIR}/src/cli/completion)
  set(share ${CMAKE_INSTALL_DATAROOTDIR})
  install(FILES ${scripts}/cvocl.bash DESTINATION ${share}/bash-completion/completions RENAME cvocl)
  install(FILES ${scripts}/cvocl.zsh DESTINATION ${share}/zsh/site-functions RENAME _cvocl)
  install(FILES ${scripts}/cvocl.fish DESTINATION ${share}/fish/vendor_completions.d)

  install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${doc_folder})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/samples DESTINATION ${doc_folder}
          USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE)
endif()

# Libraries that were found outside the system's folders, such as conda's, are found there again.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set_target_properties(${binaries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(debian)
endif()
