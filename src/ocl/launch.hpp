#pragma once

#include <array>
#include <opencv2/core/types.hpp>

#include "ocl/api.hpp"
#include "ocl/fitting.hpp"

namespace cvocl::ocl {

/// A kernel with its arguments and its grid, to be queued any number of times. cv::ocl::Kernel::run spends
/// the kernel and registers a callback each time, which takes longer than a fast kernel runs.
/// The caller keeps the buffers alive until the queue is finished. Failures are thrown as DeviceError.
class Launch {
 public:
  /// Where the device does not take such groups, a kernel that requires no size gets groups that divide them.
  /// Any other throws Misfit, as does one that needs too much local memory.
  Launch(const Program& program, const char* name, cv::Size grid, cv::Size group);
  /// For a kernel of unknown make: one work-item for each pixel, in groups that the driver chooses, unless
  /// the kernel requires a size.
  Launch(const Program& program, const char* name, cv::Size pixels);

  /// Sets the next argument.
  template <class T>
  void add(const T& value) {
    set(added_++, value);
  }
  void add_bytes(const void* value, std::size_t size) { set_bytes(added_++, value, size); }
  /// Leaves the next argument for set(), and gives its index.
  cl_uint skip() { return added_++; }

  template <class T>
  void set(cl_uint index, const T& value) {
    set_bytes(index, static_cast<const void*>(&value),
              sizeof(T));  // NOLINT(bugprone-sizeof-expression): buffers are passed by handle
  }

  /// Sets the grid to the whole groups that cover `items`, in `depth` layers.
  void cover(cv::Size items, std::size_t depth = 1);
  void enqueue() const;

  [[nodiscard]] KernelLimits limits() const { return KernelLimits(kernel_.get()); }

 private:
  void set_bytes(cl_uint index, const void* value, std::size_t size);

  Shared<cl_kernel> kernel_;
  std::array<std::size_t, 3> grid_{};
  std::array<std::size_t, 3> group_{};
  cl_uint added_ = 0;
};

}  // namespace cvocl::ocl
