#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cvocl::ocl {

struct DeviceInfo {
  /// Counts across all platforms.
  int index = 0;
  std::string name;
  std::string platform;
  std::string vendor;
  /// "gpu", "cpu" or "accelerator"
  std::string type;
  bool available = false;
  /// Why it is not available, and the remedy. It completes "cannot be used, since ...".
  std::string why_unusable;
  std::string version;
  std::string c_version;
  std::string driver_version;
  std::vector<std::string> extensions;
  bool image_support = false;
  bool unified_memory = false;
  unsigned compute_units = 0;
  unsigned clock_mhz = 0;
  std::uint64_t global_memory = 0;
  std::uint64_t local_memory = 0;
  std::uint64_t constant_memory = 0;
  /// In whole MiB, to which OpenCV rounds large buffers up.
  std::uint64_t max_allocation = 0;
  /// Of a group of any shape in two dimensions.
  std::size_t max_group_size = 0;
  /// The bytes that one work-item handles in one instruction.
  unsigned vector_bytes = 0;
  /// The cl_device_id.
  void* handle = nullptr;
};

struct PlatformInfo {
  std::string name;
  std::string vendor;
  std::string version;
  std::string profile;
  std::vector<std::string> extensions;
  std::vector<DeviceInfo> devices;
};

/// Loads the drivers on first use. Empty when there is no OpenCL; why_no_device() then gives the reason.
const std::vector<PlatformInfo>& platforms();

/// Any cl_device_id, a sub-device too. Its `index` is left at 0.
DeviceInfo describe_device(void* handle);

/// The same for the device that the calling thread is bound to.
const DeviceInfo& current_device_info();

/// "NAME cannot be used, since ..."
std::string refusal_of(const DeviceInfo& device);

/// Why no device can be used, and the remedy.
std::string why_no_device();

/// The devices that `request` names: an index, part of a name, "gpu", "cpu", or "all". An empty request is
/// the best GPU, or else any other device. Never empty or unusable: throws DeviceError with the reason and
/// the choices.
std::vector<DeviceInfo> select_devices(std::string_view request);
std::vector<DeviceInfo> select_devices(std::string_view request, const std::vector<PlatformInfo>& among);

}  // namespace cvocl::ocl
