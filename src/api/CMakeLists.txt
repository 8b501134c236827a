# cvocl::cvocl. A project that embeds the sources gets it static by default, so that its programs need no
# file of ours.
set(kind SHARED)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT CVOCL_INSTALL AND NOT BUILD_SHARED_LIBS)
  set(kind STATIC)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cvocl_library ${kind} ${sources})
cvocl_unite(cvocl_library api *.cpp)
add_library(cvocl::cvocl ALIAS cvocl_library)
target_include_directories(cvocl_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(cvocl_library PRIVATE CVOCL_VERSION="${PROJECT_VERSION}")
target_compile_features(cvocl_library INTERFACE cxx_std_17)
target_link_libraries(cvocl_library PUBLIC opencv::core PRIVATE cvocl_engine)
# Only the public headers' names are exported, and nothing of the engine.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cvocl_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--version-script=${exports})
set_target_properties(cvocl_library PROPERTIES
  OUTPUT_NAME cvocl
  EXPORT_NAME cvocl
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
