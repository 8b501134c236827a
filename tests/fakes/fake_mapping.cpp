// Preloaded, it makes a driver keep its own copy of each buffer over host memory, as the specification
// allows. The host then sees what kernels wrote only if it maps the buffer. FAKE_MAPPING_LOG names a file for
// a line on each
//
//   map BYTES OFFSET    such buffer, and where in a page it starts
//   copy BYTES          transfer between a buffer and the host
//   fault WORDS         breach of the rules for such buffers
//
// With FAKE_MAPPING=refuse, there are none to be had.

#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#define LOADERS(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

struct HostBuffer {
  char* host;
  /// What the host's memory must still hold.
  std::string expected;
  int maps = 0;

  [[nodiscard]] bool is_untouched() const { return expected == std::string_view(host, expected.size()); }
};

std::mutex mutex;

std::map<cl_mem, HostBuffer>& host_buffers() {
  static auto* const kBuffers = new std::map<cl_mem, HostBuffer>;
  return *kBuffers;
}

void log(const std::string& line) {
  if (const char* path = std::getenv("FAKE_MAPPING_LOG")) std::ofstream(path, std::ios::app) << line + '\n';
}

void log_copy(size_t bytes) {
  log("copy " + std::to_string(bytes));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) return LOADERS(clCreateBuffer)(context, flags, size, host, status);
  if (const char* mode = std::getenv("FAKE_MAPPING"); mode != nullptr && std::string_view(mode) == "refuse") {
    *status = CL_INVALID_HOST_PTR;
    return nullptr;
  }
  const std::scoped_lock lock(mutex);
  auto* start = static_cast<char*>(host);
  log("map " + std::to_string(size) + ' ' + std::to_string(reinterpret_cast<std::uintptr_t>(host) % 4096));
  for (const auto& [buffer, other] : host_buffers()) {
    if (start < other.host + other.expected.size() && other.host < start + size) log("fault buffers overlap");
  }
  cl_mem buffer = LOADERS(clCreateBuffer)(context, (flags ^ CL_MEM_USE_HOST_PTR) | CL_MEM_COPY_HOST_PTR, size,
                                          host, status);
  host_buffers().emplace(buffer, HostBuffer{start, {start, size}});
  return buffer;
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint count, const cl_event* events, cl_event* event,
                         cl_int* status) {
  const std::scoped_lock lock(mutex);
  const auto found = host_buffers().find(buffer);
  if (found == host_buffers().end())
    return LOADERS(clEnqueueMapBuffer)(queue, buffer, waits, flags, offset, size, count, events, event,
                                       status);
  HostBuffer& own = found->second;
  if (!own.is_untouched()) log("fault the host wrote memory that was not mapped");
  *status = LOADERS(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, offset, size, own.host + offset, count,
                                         events, event);
  own.expected.assign(own.host, own.expected.size());
  ++own.maps;
  return own.host + offset;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint count,
                               const cl_event* events, cl_event* event) {
  const std::scoped_lock lock(mutex);
  const auto found = host_buffers().find(buffer);
  if (found == host_buffers().end())
    return LOADERS(clEnqueueUnmapMemObject)(queue, buffer, mapped, count, events, event);
  --found->second.maps;
  return CL_SUCCESS;
}

cl_int clReleaseMemObject(cl_mem buffer) {
  const std::scoped_lock lock(mutex);
  if (const auto released = host_buffers().extract(buffer)) {
    if (released.mapped().maps != 0) log("fault a buffer was released while it was mapped");
    if (!released.mapped().is_untouched()) log("fault the host wrote memory that was not mapped");
  }
  return LOADERS(clReleaseMemObject)(buffer);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t size,
                            const void* host, cl_uint count, const cl_event* events, cl_event* event) {
  log_copy(size);
  return LOADERS(clEnqueueWriteBuffer)(queue, buffer, waits, offset, size, host, count, events, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset, size_t size,
                           void* host, cl_uint count, const cl_event* events, cl_event* event) {
  log_copy(size);
  return LOADERS(clEnqueueReadBuffer)(queue, buffer, waits, offset, size, host, count, events, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool waits, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                                size_t host_pitch, size_t host_slice, const void* host, cl_uint count,
                                const cl_event* events, cl_event* event) {
  log_copy(region[0] * region[1]);
  return LOADERS(clEnqueueWriteBufferRect)(queue, buffer, waits, origin, host_origin, region, pitch, slice,
                                           host_pitch, host_slice, host, count, events, event);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool waits, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                               size_t host_pitch, size_t host_slice, void* host, cl_uint count,
                               const cl_event* events, cl_event* event) {
  log_copy(region[0] * region[1]);
  return LOADERS(clEnqueueReadBufferRect)(queue, buffer, waits, origin, host_origin, region, pitch, slice,
                                          host_pitch, host_slice, host, count, events, event);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
