#pragma once

#include <cstddef>

#include "ocl/api.hpp"
#include "ocl/device.hpp"

namespace cvocl::ocl {

/// Host memory that a device reads and writes directly, about three times as fast as ordinary memory on a
/// discrete GPU. It is slow to allocate, so it pays only when reused. Any thread may use it.
class PinnedBuffer {
 public:
  /// Throws DeviceError.
  PinnedBuffer(Device& device, std::size_t bytes);
  ~PinnedBuffer();
  PinnedBuffer(const PinnedBuffer&) = delete;
  PinnedBuffer& operator=(const PinnedBuffer&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  cl_command_queue queue_ = nullptr;
  cl_mem buffer_ = nullptr;
  void* data_ = nullptr;
};

}  // namespace cvocl::ocl
