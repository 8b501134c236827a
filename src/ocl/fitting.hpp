#pragma once

// What a device allows a kernel is known only once that is compiled: its registers may lower the size of its
// work-groups, and the driver may add to its local memory.

#include <opencv2/core/types.hpp>

#include "core/error.hpp"
#include "core/target.hpp"
#include "ocl/api.hpp"

namespace cvocl::ocl {

/// Of a kernel on the calling thread's device.
struct KernelLimits {
  explicit KernelLimits(cl_kernel kernel);

  /// Throws Misfit unless it can be launched in such groups.
  void require(const std::string& name, cv::Size group) const;

  std::size_t most_items = 0;
  /// Empty if it has no reqd_work_group_size.
  cv::Size required_group;
  /// What it takes, with the arguments that have been set, and what the device has.
  cl_ulong local_bytes = 0;
  cl_ulong most_local_bytes = 0;
};

/// A compiled kernel needs more than the device allows it.
class Misfit : public DeviceError {
 public:
  Misfit(const std::string& message, const KernelLimits& limits) : DeviceError(message), limits_(limits) {}

  /// Lowers what the kernel was made for. False if nothing is left to lower.
  bool narrow(Target& target) const;

 private:
  KernelLimits limits_;
};

/// Throws Misfit unless each of its kernels can be launched in the groups that it requires.
void require_fit(const Program& program);

/// Calls `make` with ever narrower targets, until it throws no Misfit.
template <class Make>
auto fitted(Target target, const Make& make) {
  while (true) {
    try {
      return make(target);
    } catch (const Misfit& misfit) {
      if (!misfit.narrow(target)) throw;
    }
  }
}

}  // namespace cvocl::ocl
