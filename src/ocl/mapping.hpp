#pragma once

// Host memory that a device works on in place, with no copy. Failures are thrown as DeviceError.

#include <memory>
#include <opencv2/core/mat.hpp>

#include "ocl/api.hpp"
#include "ocl/devices.hpp"

namespace cvocl::ocl {

/// True of a device that shares the host's memory. CVOCL_MAP_MEMORY=0 or 1 decides it for every device.
bool maps_memory(const DeviceInfo& device);

/// A buffer over host memory, for work on the calling thread's queue. While it lives the memory is the
/// device's: the host writes none of it, and reads only what the device does not write.
class Mapping {
 public:
  enum class Access { read, write };

  /// Null where the memory has to be copied instead: if another Mapping has some of it, which the
  /// specification leaves undefined, or if the driver refuses it.
  static std::unique_ptr<Mapping> of(void* data, std::size_t bytes, Access access);
  /// Null also unless the device maps memory, and the image lies as its kernels and its driver need it to.
  static std::unique_ptr<Mapping> of(const DeviceInfo& device, const cv::Mat& image, Access access);

  /// Waits for the queue, so that the memory may be freed, after a failure too.
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  [[nodiscard]] cl_mem buffer() const { return buffer_.get(); }
  /// Waits until the memory holds what the device has written, which a driver may have kept elsewhere. No
  /// work may follow.
  void collect() const;

 private:
  Mapping(void* data, std::size_t bytes) : data_(data), bytes_(bytes) {}

  void* data_;
  std::size_t bytes_;
  Shared<cl_command_queue> queue_;
  Shared<cl_mem> buffer_;
};

}  // namespace cvocl::ocl
