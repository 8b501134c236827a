#pragma once

// Copies between the rows of two buffers, on the calling thread's queue. Failures are thrown as DeviceError.

#include <opencv2/core/types.hpp>
#include <optional>

#include "ocl/launch.hpp"

namespace cvocl::ocl {

class Device;

/// Where an image's rows lie in a buffer, in bytes.
struct Rows {
  cl_mem buffer = nullptr;
  std::size_t pitch = 0;
  std::size_t offset = 0;
};

/// By the driver, which needs no program.
void copy_rows(const Rows& from, const Rows& to, std::size_t row_bytes, int count);

/// The same by the fastest means for the device, for copies that are repeated.
class RowCopier {
 public:
  explicit RowCopier(Device& device) : device_(device) {}

  void copy(const Rows& from, const Rows& to, std::size_t row_bytes, int count);

 private:
  Device& device_;
  std::optional<Launch> launch_;
};

}  // namespace cvocl::ocl
