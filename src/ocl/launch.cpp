#include "ocl/launch.hpp"

#include "core/error.hpp"

namespace cvocl::ocl {

Launch::Launch(const cv::ocl::Program& program, const char* name, cv::Size grid, cv::Size group)
    : kernel_(name, program),
      grid_{std::size_t(grid.width), std::size_t(grid.height)},
      group_{std::size_t(group.width), std::size_t(group.height)} {
  if (kernel_.empty()) throw DeviceError(std::string("OpenCL could not create the kernel ") + name);
}

Launch::Launch(const cv::ocl::Program& program, const char* name, cv::Size pixels)
    : Launch(program, name, pixels, {}) {
  std::array<std::size_t, 3> required{};
  if (!kernel_.compileWorkGroupSize(required.data()) || required[0] == 0) return;
  for (const int axis : {0, 1}) {
    group_.at(axis) = required.at(axis);
    grid_.at(axis) = cv::roundUp(grid_.at(axis), static_cast<unsigned>(group_.at(axis)));
  }
}

void Launch::set_bytes(cl_uint index, const void* value, std::size_t size) {
  check(clSetKernelArg(static_cast<cl_kernel>(kernel_.ptr()), index, size, value), "set a kernel's argument");
}

void Launch::enqueue() const {
  check(clEnqueueNDRangeKernel(current_queue(), static_cast<cl_kernel>(kernel_.ptr()), 2, nullptr,
                               grid_.data(), group_[0] == 0 ? nullptr : group_.data(), 0, nullptr, nullptr),
        "launch a kernel");
}

}  // namespace cvocl::ocl
