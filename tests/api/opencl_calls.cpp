#include "api/opencl_calls.hpp"

#include <CL/cl.h>
#include <dlfcn.h>

namespace cvocl::test {

OpenClCalls& opencl_calls() {
  static OpenClCalls calls;
  return calls;
}

}  // namespace cvocl::test

using cvocl::test::opencl_calls;

#define LOADERS(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
  ++opencl_calls().builds;
  return LOADERS(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0) ++opencl_calls().pinned_buffers;
  return LOADERS(clCreateBuffer)(context, flags, size, host, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* grid, const size_t* group, cl_uint count,
                              const cl_event* events, cl_event* event) {
  for (cl_uint i = 0; i < 2; ++i) opencl_calls().group[i] = group != nullptr && i < dimensions ? group[i] : 0;
  return LOADERS(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, grid, group, count, events,
                                         event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t size,
                            const void* host, cl_uint count, const cl_event* events, cl_event* event) {
  ++opencl_calls().transfers;
  return LOADERS(clEnqueueWriteBuffer)(queue, buffer, waits, offset, size, host, count, events, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t size,
                           void* host, cl_uint count, const cl_event* events, cl_event* event) {
  ++opencl_calls().transfers;
  return LOADERS(clEnqueueReadBuffer)(queue, buffer, waits, offset, size, host, count, events, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool waits, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                                size_t host_pitch, size_t host_slice, const void* host, cl_uint count,
                                const cl_event* events, cl_event* event) {
  ++opencl_calls().transfers;
  return LOADERS(clEnqueueWriteBufferRect)(queue, buffer, waits, origin, host_origin, region, pitch, slice,
                                           host_pitch, host_slice, host, count, events, event);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool waits, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                               size_t host_pitch, size_t host_slice, void* host, cl_uint count,
                               const cl_event* events, cl_event* event) {
  ++opencl_calls().transfers;
  return LOADERS(clEnqueueReadBufferRect)(queue, buffer, waits, origin, host_origin, region, pitch, slice,
                                          host_pitch, host_slice, host, count, events, event);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* needed) {
  const cl_int status = LOADERS(clGetDeviceInfo)(device, name, size, value, needed);
  if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && value != nullptr && opencl_calls().deny_unified_memory)
    *static_cast<cl_bool*>(value) = CL_FALSE;
  return status;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
