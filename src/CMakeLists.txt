file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
set(embed_script ${PROJECT_SOURCE_DIR}/scripts/cmake/embed_kernels.cmake)
add_custom_command(
  OUTPUT embedded_kernels.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/kernels -DOUTPUT=embedded_kernels.inc -P ${embed_script}
  DEPENDS ${kernel_files} ${embed_script})

# Everything from a chain's text to its pixels. It needs no file codec.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS core/*.cpp ocl/*.cpp filters/*.cpp engine/*.cpp)
add_library(cvocl_engine STATIC ${engine_sources} embedded_kernels.inc)
target_include_directories(cvocl_engine PUBLIC . ../include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cvocl_engine PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(cvocl_engine
  PUBLIC opencv::core opencv::imgproc opencv::photo OpenCL::OpenCL fmt::fmt Threads::Threads)
cvocl_precompile(cvocl_engine)
add_subdirectory(library)

if(CVOCL_BUILD_PROGRAM)
  # Files, folders, video and measurements: the rest of the program but for its command line.
  file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
  file(GLOB_RECURSE job_sources CONFIGURE_DEPENDS io/still/*.cpp pipeline/*.cpp bench/*.cpp)
  add_library(cvocl_jobs STATIC ${io_sources} ${job_sources})
  target_link_libraries(cvocl_jobs PUBLIC cvocl_engine PkgConfig::vips nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  cvocl_precompile(cvocl_jobs)
  add_subdirectory(cli)
  add_subdirectory(io)
endif()
