#include "ocl/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ocl/devices.hpp"

namespace cvocl::ocl {
namespace {

/// NVIDIA's driver gives this for every kernel, and launches larger groups all the same.
constexpr std::size_t kNvidiasAnswer = 256;

template <class T>
T fact_of_kernel(cl_kernel kernel, cl_kernel_work_group_info what) {
  T value{};
  check(clGetKernelWorkGroupInfo(kernel, current_device(), what, sizeof value, &value, nullptr),
        "describe a kernel");
  return value;
}

}  // namespace

KernelLimits::KernelLimits(cl_kernel kernel)
    : most_items(fact_of_kernel<std::size_t>(kernel, CL_KERNEL_WORK_GROUP_SIZE)),
      local_bytes(fact_of_kernel<cl_ulong>(kernel, CL_KERNEL_LOCAL_MEM_SIZE)) {
  const auto sides = fact_of_kernel<std::array<std::size_t, 3>>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  required_group = {static_cast<int>(sides[0]), static_cast<int>(sides[1])};
  const DeviceInfo& device = current_device_info();
  const bool says_nothing = most_items == kNvidiasAnswer && device.platform == "NVIDIA CUDA";
  most_items = says_nothing ? device.max_group_size : std::min(most_items, device.max_group_size);
  most_local_bytes = device.local_memory;
}

void KernelLimits::require(const std::string& name, cv::Size group) const {
  if (std::cmp_greater(group.area(), most_items)) {
    throw Misfit(fmt::format("{} has groups of {} work-items, and {} takes {}", name, group.area(),
                             current_device_info().name, most_items),
                 *this);
  }
  if (local_bytes > most_local_bytes) {
    throw Misfit(fmt::format("{} needs {} bytes of local memory, and {} has {}", name, local_bytes,
                             current_device_info().name, most_local_bytes),
                 *this);
  }
}

bool Misfit::narrow(Target& target) const {
  if (limits_.most_items > 0 && limits_.most_items < target.max_group_size &&
      std::cmp_greater(limits_.required_group.area(), limits_.most_items)) {
    target.max_group_size = limits_.most_items;
    return true;
  }
  if (limits_.local_bytes <= limits_.most_local_bytes) return false;
  // The kernel may have been made for less than the target had, so small steps might never change it.
  const cl_ulong step =
      std::max(limits_.local_bytes - limits_.most_local_bytes, limits_.most_local_bytes / 16);
  if (step >= target.local_memory) return false;
  target.local_memory -= step;
  return true;
}

void require_fit(const Program& program) {
  cl_uint count = 0;
  check(clCreateKernelsInProgram(program.get(), 0, nullptr, &count), "count a program's kernels");
  std::vector<cl_kernel> kernels(count);
  check(clCreateKernelsInProgram(program.get(), count, kernels.data(), nullptr),
        "create a program's kernels");
  const std::shared_ptr<void> in_any_case(nullptr,
                                          [&](void*) { std::ranges::for_each(kernels, clReleaseKernel); });
  for (cl_kernel kernel : kernels) {
    const KernelLimits limits(kernel);
    limits.require("a kernel", limits.required_group);
  }
}

}  // namespace cvocl::ocl
