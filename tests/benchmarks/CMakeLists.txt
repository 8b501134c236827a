add_executable(user_kernel_benchmark user_kernels.cpp)
target_link_libraries(user_kernel_benchmark PRIVATE cvocl_tools)
# Its C++ baseline is at full speed in any build type.
target_compile_options(user_kernel_benchmark PRIVATE -O3 -ffp-contract=fast)

add_executable(library_benchmark library_calls.cpp)
target_link_libraries(library_benchmark PRIVATE cvocl::cvocl opencv::imgproc)
