cvocl_embed(embedded_kernels.inc ${PROJECT_SOURCE_DIR}/kernels *.cl)

# Everything from a chain's text to its pixels. It needs no file codec.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS core/*.cpp ocl/*.cpp filters/common/*.cpp filters/user/*.cpp
     graph/*.cpp plan/*.cpp runtime/*.cpp)
file(GLOB shared_filter_sources CONFIGURE_DEPENDS filters/*.cpp)
add_library(cvocl_engine STATIC ${engine_sources} ${shared_filter_sources} embedded_kernels.inc)
include(filters/filter_list.cmake)
cvocl_unite(cvocl_engine core core/*.cpp ocl/*.cpp)
cvocl_unite(cvocl_engine user filters/user/*.cpp)
cvocl_unite(cvocl_engine common filters/*.cpp filters/common/*.cpp)
cvocl_unite(cvocl_engine graph graph/*.cpp plan/*.cpp)
cvocl_unite(cvocl_engine runtime runtime/*.cpp)
cvocl_optimise_lightly(cvocl_engine user graph)
target_include_directories(cvocl_engine PUBLIC . ../include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cvocl_engine PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(cvocl_engine
  PUBLIC opencv::core opencv::imgproc opencv::photo $<TARGET_NAME_IF_EXISTS:opencv::geometry>
         OpenCL::OpenCL fmt::fmt Threads::Threads)
target_link_libraries(cvocl_engine PRIVATE lcms2::lcms2 ${CMAKE_DL_LIBS})
if(TARGET nlohmann_json::nlohmann_json)
  target_link_libraries(cvocl_engine PRIVATE nlohmann_json::nlohmann_json)
else()
  message(STATUS "cvocl: without nlohmann_json, the library will not use what `cvocl tune` finds")
  target_compile_definitions(cvocl_engine PRIVATE CVOCL_WITHOUT_JSON)
endif()
cvocl_precompile(cvocl_engine)
add_subdirectory(api)

if(CVOCL_BUILD_PROGRAM)
  # Files, folders and video.
  file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
  file(GLOB_RECURSE job_sources CONFIGURE_DEPENDS io/still/*.cpp codecs/*.cpp jobs/*.cpp)
  if(NOT CVOCL_BUILD_PYTHON)
    list(FILTER job_sources EXCLUDE REGEX "/jobs/loader/[^/]*$")
  endif()
  add_library(cvocl_jobs STATIC ${io_sources} ${job_sources})
  cvocl_unite(cvocl_jobs io io/*.cpp io/still/*.cpp)
  cvocl_unite(cvocl_jobs decoders io/still/decoders/*.cpp)
  cvocl_unite(cvocl_jobs metadata io/still/metadata/*.cpp)
  cvocl_unite(cvocl_jobs codecs codecs/*.cpp codecs/jpeg/*.cpp)
  cvocl_unite(cvocl_jobs files jobs/*.cpp jobs/files/*.cpp)
  cvocl_unite(cvocl_jobs video jobs/video/*.cpp jobs/live/*.cpp)
  cvocl_unite(cvocl_jobs loader jobs/loader/*.cpp)
  cvocl_optimise_lightly(cvocl_jobs files metadata video)
  # It loops over pixels.
  cvocl_unite(cvocl_jobs io jobs/video/conversions.cpp)
  # GCC lets a class have a base in an unnamed namespace only in a unit's own file.
  set_source_files_properties(io/still/libjpeg.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(cvocl_jobs PUBLIC cvocl_engine PkgConfig::vips ${CMAKE_DL_LIBS})
  target_link_libraries(cvocl_jobs PRIVATE lcms2::lcms2 nlohmann_json::nlohmann_json)
  cvocl_precompile(cvocl_jobs)
  # Other libraries call io/environment.cpp, so it is linked even where none of this code does.
  target_link_options(cvocl_jobs INTERFACE LINKER:--undefined=setenv)
  # Relative, so that an installation can be moved.
  file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/cvocl)
  set_source_files_properties(io/modules.cpp PROPERTIES COMPILE_DEFINITIONS CVOCL_MODULE_FOLDER="${modules}")
  # libjpeg has no call that tells it.
  set_source_files_properties(io/still/versions.cpp PROPERTIES
    COMPILE_DEFINITIONS CVOCL_LIBJPEG_VERSION="${vips_libjpeg_VERSION}")
  add_subdirectory(tools)
  add_subdirectory(cli)
  add_subdirectory(io)
endif()
if(CVOCL_BUILD_PYTHON)
  add_subdirectory(python)
endif()
