#include "ocl/launch.hpp"

#include <utility>

#include "ocl/pocl.hpp"

namespace cvocl::ocl {
namespace {

/// Divides the height, or else the width, by its least factor.
cv::Size smaller_group(cv::Size group) {
  int& side = group.height > 1 ? group.height : group.width;
  int factor = 2;
  while (side % factor != 0) ++factor;
  side /= factor;
  return group;
}

}  // namespace

Launch::Launch(const Program& program, const char* name, cv::Size grid, cv::Size group) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program.get(), name, &status);
  check(status, std::string("create the kernel ") + name);
  kernel_.reset(kernel, clReleaseKernel);
  const KernelLimits allowed = limits();
  if (allowed.required_group.empty()) {
    while (group.area() > 1 && std::cmp_greater(group.area(), allowed.most_items))
      group = smaller_group(group);
  } else if (group.empty()) {
    group = allowed.required_group;
  }
  allowed.require(name, group);
  group_ = {std::size_t(group.width), std::size_t(group.height), 1};
  cover(grid);
}

Launch::Launch(const Program& program, const char* name, cv::Size pixels)
    : Launch(program, name, pixels, {}) {}

void Launch::cover(cv::Size items, std::size_t depth) {
  const auto in_whole_groups = [](std::size_t count, std::size_t group) {
    return group == 0 ? count : (count + group - 1) / group * group;
  };
  grid_ = {in_whole_groups(items.width, group_[0]), in_whole_groups(items.height, group_[1]), depth};
}

void Launch::set_bytes(cl_uint index, const void* value, std::size_t size) {
  check(clSetKernelArg(kernel_.get(), index, size, value), "set a kernel's argument");
}

void Launch::enqueue() const {
  const LaunchTurn turn;
  check(clEnqueueNDRangeKernel(current_queue(), kernel_.get(), grid_[2] == 1 ? 2 : 3, nullptr, grid_.data(),
                               group_[0] == 0 ? nullptr : group_.data(), 0, nullptr, nullptr),
        "launch a kernel");
}

}  // namespace cvocl::ocl
