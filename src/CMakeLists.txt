file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
set(embed_script ${PROJECT_SOURCE_DIR}/scripts/cmake/embed_kernels.cmake)
add_custom_command(
  OUTPUT embedded_kernels.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/kernels -DOUTPUT=embedded_kernels.inc -P ${embed_script}
  DEPENDS ${kernel_files} ${embed_script})

# Everything from a chain's text to its pixels. It needs no file codec.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS core/*.cpp ocl/*.cpp filters/*.cpp engine/*.cpp)
add_library(cvocl_engine STATIC ${engine_sources} embedded_kernels.inc)
target_include_directories(cvocl_engine PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cvocl_engine PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(cvocl_engine
  PUBLIC opencv::core opencv::imgproc opencv::photo OpenCL::OpenCL fmt::fmt Threads::Threads)

file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
file(GLOB_RECURSE job_sources CONFIGURE_DEPENDS io/still/*.cpp pipeline/*.cpp bench/*.cpp)
add_library(cvocl_jobs STATIC ${io_sources} ${job_sources})
target_link_libraries(cvocl_jobs PUBLIC cvocl_engine PkgConfig::vips nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(cvocl ${cli_sources})
target_compile_definitions(cvocl PRIVATE CVOCL_VERSION="${PROJECT_VERSION}")
target_link_libraries(cvocl PRIVATE cvocl_jobs CLI11::CLI11 spdlog::spdlog)
foreach(target cvocl_engine cvocl_jobs cvocl)
  cvocl_precompile(${target})
endforeach()
add_subdirectory(io)
