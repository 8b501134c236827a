#include "ocl/pocl.hpp"

#include <charconv>

#include "ocl/api.hpp"

namespace cvocl::ocl {
namespace {

int major_version(const DeviceInfo& device) {
  const std::string& version = device.driver_version;
  int major = 0;
  std::from_chars(version.data(), version.data() + version.size(), major);
  return major;
}

bool needs_turns(const DeviceInfo& device) {
  constexpr int kFirstSafePocl = 6;
  return is_pocl_cpu(device) && major_version(device) < kFirstSafePocl;
}

}  // namespace

bool is_pocl_cpu(const DeviceInfo& device) {
  return device.type == "cpu" && device.platform == kPoclPlatform;
}

bool builds_without_builtins(const DeviceInfo& device) {
  // The Clang of an older one keeps `as_int` and its like in the same header.
  return is_pocl_cpu(device) && major_version(device) >= 3;
}

LaunchTurn::LaunchTurn() {
  thread_local cl_device_id known = nullptr;
  thread_local bool is_needed = false;
  if (cl_device_id device = current_device(); device != known) {
    is_needed = needs_turns(describe_device(device));
    known = device;
  }
  if (!is_needed) return;

  // All of PoCL's devices share the count. The last queue is never released, as drivers crash at the exit.
  static std::recursive_mutex turns;
  static cl_command_queue last = nullptr;
  lock_ = std::unique_lock(turns);
  cl_command_queue own = current_queue();
  if (own == last) return;
  if (last != nullptr) {
    // Its own thread hears of any failure.
    clFinish(last);
    clReleaseCommandQueue(last);
  }
  clRetainCommandQueue(own);
  last = own;
}

}  // namespace cvocl::ocl
