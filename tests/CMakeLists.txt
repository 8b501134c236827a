find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# The tests spend their time in the library and the drivers, and compile twice as fast unoptimised.
add_compile_options(-O0)
# One precompiled header serves them all, so their flags must agree.
add_compile_options(-fPIC -pthread)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC cvocl_engine GTest::gtest GTest::gmock)
cvocl_precompile(test_support <gmock/gmock.h>)

# One test program for each folder, named FOLDER_tests; further arguments are its libraries.
function(cvocl_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
    target_precompile_headers(${folder}_tests REUSE_FROM test_support)
    add_test(NAME ${folder} COMMAND ${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

cvocl_add_tests(core)
cvocl_add_tests(ocl)
cvocl_add_tests(filters cvocl_tools)
cvocl_add_tests(engine rapidcheck)
# To hand OpenCV a binary of its kernels to keep, PoCL compiles each a second time. It has a cache of its own.
set_tests_properties(filters engine PROPERTIES ENVIRONMENT OPENCV_OPENCL_CACHE_WRITE=0)
# A CPU device runs these filters by lines, so their tiled kernels need a run of their own.
set(tiled blur_*_d8 sobel_*_d8 median_*_d8 bilateral_*_d8 canny_*_d8 dilate_*_d8)
list(TRANSFORM tiled PREPEND Limits/Alone.*/)
string(JOIN ":" tiled ${tiled} Examples/Parity.*/resize_0_5_c3_d8 Examples/Parity.*/median_5_c3_d8 Canny.*)
add_test(NAME filters_tiled COMMAND filters_tests --gtest_filter=${tiled} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(filters_tiled PROPERTIES ENVIRONMENT CVOCL_TEST_KERNELS=gpu)
cvocl_add_tests(api cvocl::cvocl)
# A call that waits where it must not hangs one of these tests.
set_tests_properties(api PROPERTIES TIMEOUT 300)
cvocl_add_tests(io cvocl_jobs)
cvocl_add_tests(codecs cvocl_tools)
add_dependencies(codecs_tests cvocl)
cvocl_add_tests(jobs cvocl_jobs)
cvocl_add_tests(tools cvocl_tools)
cvocl_add_tests(cli cvocl_tools)
add_dependencies(cli_tests cvocl)
cvocl_add_tests(video cvocl_jobs)
add_dependencies(video_tests cvocl)
cvocl_add_tests(fuzz cvocl_tools)
add_subdirectory(fuzz)

# Runs the tests of a folder that the further arguments, patterns of --gtest_filter, select.
function(cvocl_add_oclgrind_test name folder)
  string(JOIN ":" patterns ${ARGN})
  add_test(NAME ${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/under-oclgrind $<TARGET_FILE:${folder}_tests> --gtest_filter=${patterns}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# Every example on 8-bit RGB, and the cases that reach the kernels for alpha and for deep images.
set(examples *_c3_d8 sobel* blur_size_5* blur_5* box_15* median_15* canny_50*_d8 equalize* resize*_d8 rotate*_d8)
list(TRANSFORM examples PREPEND Examples/Parity.*/)
cvocl_add_oclgrind_test(oclgrind filters ${examples} Box.*)
cvocl_add_oclgrind_test(oclgrind_lines filters Lines/Seams.*)
set_tests_properties(oclgrind_lines PROPERTIES ENVIRONMENT CVOCL_TEST_KERNELS=cpu)
# Those left out take the simulator long and reach no other code.
cvocl_add_oclgrind_test(oclgrind_user filters UserKernel.* SampleKernel.*-*InStrips *.Kuwahara *.RawKernelsRefuse*)
cvocl_add_oclgrind_test(oclgrind_matmul tools Matmul.EveryKernelMultipliesOneBlock)
# Room for the deeper slices.
set_tests_properties(oclgrind_matmul PROPERTIES ENVIRONMENT OCLGRIND_LOCAL_MEM_SIZE=49152)
cvocl_add_oclgrind_test(oclgrind_api api *.Views* *.EveryType*)
cvocl_add_oclgrind_test(oclgrind_codecs codecs Jpeg*)
# Oclgrind counts as a GPU, so this also runs the conversions' other code path.
cvocl_add_oclgrind_test(oclgrind_video video *AwkwardSizes*)
# Kernels that shrink in ways of their own, on a device that allows little.
set(examples blur_5*_d8 median_35* guided*_c3_d8 canny_50*_c3_d8 equalize*_c3_d8)
list(TRANSFORM examples PREPEND Examples/Parity.*/)
string(JOIN ":" patterns ${examples})
add_test(NAME oclgrind_small
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/under-oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/under-small-limits
          $<TARGET_FILE:filters_tests> --gtest_filter=${patterns}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# Oclgrind has memory of its own, and so gets copies unless it is told otherwise.
cvocl_add_oclgrind_test(oclgrind_mapped api Mapped.Are* Mapped.Is* Mapped.Memory*)
# PoCL maps the host's memory. This keeps the copies that a discrete GPU gets under test there.
add_test(NAME copying COMMAND jobs_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME copying_api COMMAND api_tests --gtest_filter=Images.* WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(copying copying_api PROPERTIES ENVIRONMENT CVOCL_MAP_MEMORY=0)
add_test(NAME harness
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-harness $<TARGET_FILE:core_tests> $<TARGET_FILE:cvocl>)
find_program(CVOCL_OCLGRIND oclgrind)
if(NOT CVOCL_OCLGRIND)
  message(WARNING "There is no Oclgrind, which Debian 13 and Ubuntu 26.04 do not offer, so its tests will not run.")
  get_directory_property(simulated TESTS)
  list(FILTER simulated INCLUDE REGEX "oclgrind|^harness$")
  set_tests_properties(${simulated} PROPERTIES DISABLED ON)
endif()

# Stand-ins for a faulty OpenCL driver and for the CUDA module.
add_library(fake_driver MODULE fakes/fake_driver.cpp)
add_library(fake_cuda MODULE fakes/fake_cuda.cpp)
target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fake_cuda PRIVATE opencv::core opencv::imgproc)
add_dependencies(cli_tests fake_driver fake_cuda)
# For a device that allows little, over any real driver.
add_library(fake_limits MODULE fakes/fake_limits.cpp)
target_compile_definitions(fake_limits PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(fake_limits PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_dependencies(api_tests fake_limits)
# And for a driver that keeps its own copy of host memory.
add_library(fake_mapping MODULE fakes/fake_mapping.cpp)
target_compile_definitions(fake_mapping PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(fake_mapping PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
# And for cameras' drivers.
add_library(fake_v4l2 MODULE fakes/fake_v4l2.cpp)
target_link_libraries(fake_v4l2 PRIVATE ${CMAKE_DL_LIBS})

# Once it is preloaded, it answers to the name of CUDA's driver.
if(TARGET cvocl_python)
  add_library(fake_nvidia MODULE fakes/fake_nvidia.cpp)
  target_compile_definitions(fake_nvidia PRIVATE CL_TARGET_OPENCL_VERSION=300)
  target_link_libraries(fake_nvidia PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
  target_link_options(fake_nvidia PRIVATE LINKER:-soname,libcuda.so.1)
endif()
# A preloaded library also loads into the programs that cvocl starts, which have no sanitizer's runtime.
set_source_files_properties(fakes/fake_limits.cpp fakes/fake_mapping.cpp fakes/fake_v4l2.cpp fakes/fake_nvidia.cpp
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_subdirectory(benchmarks)
add_subdirectory(references)
add_subdirectory(docs)
add_subdirectory(compatibility)
if(CVOCL_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(CVOCL_INSTALL)
  add_subdirectory(package)
endif()

# The longest tests start first.
set_tests_properties(filters oclgrind PROPERTIES COST 400)

# The samples are built against the installed copy. This gives clang-tidy their flags.
file(GLOB samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/samples/library/*.cpp)
add_library(library_samples OBJECT EXCLUDE_FROM_ALL ${samples})
target_link_libraries(library_samples PRIVATE cvocl::cvocl)
