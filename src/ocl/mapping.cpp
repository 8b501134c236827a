#include "ocl/mapping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

#include "core/error.hpp"
#include "ocl/frames.hpp"

namespace cvocl::ocl {
namespace {

/// The memory of all Mappings. Threads may well filter one image at the same time.
class MappedRanges {
 public:
  bool add(const void* data, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(data);
    const std::scoped_lock lock(mutex_);
    const auto meets = [&](const auto& range) { return range.first < start + bytes && start < range.second; };
    return std::ranges::none_of(ends_, meets) && ends_.emplace(start, start + bytes).second;
  }

  void remove(const void* data) {
    const std::scoped_lock lock(mutex_);
    ends_.erase(reinterpret_cast<std::uintptr_t>(data));
  }

 private:
  std::mutex mutex_;
  std::map<std::uintptr_t, std::uintptr_t> ends_;
};

MappedRanges& mapped_ranges() {
  static auto* const kRanges = new MappedRanges;
  return *kRanges;
}

}  // namespace

bool maps_memory(const DeviceInfo& device) {
  const char* given = std::getenv("CVOCL_MAP_MEMORY");
  const std::string_view choice = given != nullptr ? given : "";
  if (!choice.empty() && choice != "0" && choice != "1")
    throw UsageError(fmt::format("CVOCL_MAP_MEMORY cannot be \"{}\"; set it to 0 or 1, or unset it", choice));
  return choice == "1" || (choice != "0" && device.unified_memory);
}

std::unique_ptr<Mapping> Mapping::of(void* data, std::size_t bytes, Access access) {
  if (!mapped_ranges().add(data, bytes)) return nullptr;
  std::unique_ptr<Mapping> mapping(new Mapping(data, bytes));
  // Intel's driver takes write-protected pages only if neither side may write.
  const cl_mem_flags use =
      access == Access::read ? CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS : CL_MEM_READ_WRITE;
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(current_context(), CL_MEM_USE_HOST_PTR | use, bytes, data, &status);
  if (status != CL_SUCCESS) return nullptr;
  mapping->buffer_.reset(buffer, clReleaseMemObject);
  clRetainCommandQueue(current_queue());
  mapping->queue_.reset(current_queue(), clReleaseCommandQueue);
  return mapping;
}

std::unique_ptr<Mapping> Mapping::of(const DeviceInfo& device, const cv::Mat& image, Access access) {
  std::size_t bytes = bytes_as_on_device(image);
  if (bytes == 0 || !maps_memory(device)) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(image.data);
  // Kernels move aligned vectors of up to 16 samples.
  if (address % (16 * image.elemSize1()) != 0) return nullptr;
  // Given part of a cache line, the driver of Intel's GPUs would copy the image, and an output both ways.
  if (device.type != "cpu") {
    if (is_frame(image)) bytes = cv::alignSize(bytes, kCacheLineBytes);
    if (address % kCacheLineBytes != 0 || bytes % kCacheLineBytes != 0) return nullptr;
  }
  return of(image.data, bytes, access);
}

Mapping::~Mapping() {
  if (queue_) clFinish(queue_.get());
  buffer_.reset();
  mapped_ranges().remove(data_);
}

void Mapping::collect() const {
  cl_int status = CL_SUCCESS;
  void* mapped = clEnqueueMapBuffer(queue_.get(), buffer(), CL_FALSE, CL_MAP_READ, 0, bytes_, 0, nullptr,
                                    nullptr, &status);
  check(status, "map the result");
  check(clEnqueueUnmapMemObject(queue_.get(), buffer(), mapped, 0, nullptr, nullptr), "unmap the result");
  // One wait for both, since each takes PoCL as long as filtering a small image does.
  check(clFinish(queue_.get()), "map the result");
}

}  // namespace cvocl::ocl
