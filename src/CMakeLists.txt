cvocl_embed(embedded_kernels.inc ${PROJECT_SOURCE_DIR}/kernels *.cl)
include(filters/filter_list.cmake)

# Everything from a chain's text to its pixels. It needs no file codec.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS core/*.cpp ocl/*.cpp filters/*.cpp graph/*.cpp
     plan/*.cpp runtime/*.cpp)
add_library(cvocl_engine STATIC ${engine_sources} embedded_kernels.inc)
target_include_directories(cvocl_engine PUBLIC . ../include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cvocl_engine PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(cvocl_engine
  PUBLIC opencv::core opencv::imgproc opencv::photo OpenCL::OpenCL fmt::fmt Threads::Threads)
cvocl_precompile(cvocl_engine)
add_subdirectory(api)

if(CVOCL_BUILD_PROGRAM)
  # Files, folders, video and measurements: the rest of the program but for its command line.
  file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
  file(GLOB_RECURSE job_sources CONFIGURE_DEPENDS io/still/*.cpp jobs/*.cpp tools/*.cpp)
  add_library(cvocl_jobs STATIC ${io_sources} ${job_sources})
  target_link_libraries(cvocl_jobs PUBLIC cvocl_engine PkgConfig::vips nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  cvocl_precompile(cvocl_jobs)
  # Other libraries call io/environment.cpp, so it is linked even where none of this code does.
  target_link_options(cvocl_jobs INTERFACE LINKER:--undefined=setenv)
  # Relative, so that an installation can be moved.
  file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/cvocl)
  set_source_files_properties(io/modules.cpp PROPERTIES COMPILE_DEFINITIONS CVOCL_MODULE_FOLDER="${modules}")
  # libjpeg has no call that tells it.
  set_source_files_properties(io/still/versions.cpp PROPERTIES
    COMPILE_DEFINITIONS CVOCL_LIBJPEG_VERSION="${vips_libjpeg_VERSION}")
  add_subdirectory(cli)
  add_subdirectory(io)
endif()
