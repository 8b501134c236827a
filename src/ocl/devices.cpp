#include "ocl/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <mutex>
#include <opencv2/core/ocl.hpp>
#include <tuple>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/words.hpp"
#include "ocl/api.hpp"
#include "ocl/driver_use.hpp"
#include "ocl/opencv_build.hpp"
#include "ocl/pocl.hpp"

namespace cvocl::ocl {
namespace {

template <class Query, class Handle>
std::string text_of(Query query, Handle handle, cl_uint what) {
  std::size_t size = 0;
  query(handle, what, 0, nullptr, &size);
  std::string text(size, '\0');
  query(handle, what, size, text.data(), nullptr);
  return text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
}

template <class T>
T value_of(cl_device_id device, cl_device_info what) {
  T value{};
  clGetDeviceInfo(device, what, sizeof value, static_cast<void*>(&value), nullptr);
  return value;
}

std::string type_name(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "gpu";
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "accelerator";
}

/// Of "OpenCL 1.1 Mesa 22.3.6" or "OpenCL C 1.1". Numbers have one digit on either side.
bool is_before_1_2(std::string_view version) {
  const std::size_t start = version.find_first_of("0123456789");
  return start != std::string_view::npos && version.substr(start, 3) < "1.2";
}

/// Empty for a device that has all that the kernels need.
std::string lack_of(const DeviceInfo& device) {
  auto* id = static_cast<cl_device_id>(device.handle);
  if (is_before_1_2(device.version) || is_before_1_2(device.c_version)) {
    return fmt::format(
        "it has {}, and cvocl needs 1.2; {}",
        is_before_1_2(device.version) ? device.version : device.c_version,
        device.platform == "Clover"
            ? "use Mesa's newer driver, rusticl, with RUSTICL_ENABLE=radeonsi, or the GPU maker's"
            : "install a newer driver, or pocl-opencl-icd for the CPU");
  }
  if (value_of<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0)
    return "its driver says that it is not available; check that no other program has it to itself";
  const auto lacks = [](const char* what) {
    return fmt::format("{}; install another driver, or pocl-opencl-icd for the CPU", what);
  };
  // Its compiler then fails on every kernel.
  if (device.version.ends_with("x86_64-pc-linux-gnu-generic"))
    return "its PoCL is older than this processor; install a newer one, such as conda-forge's pocl-cpu";
  if (value_of<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0) return lacks("its driver has no compiler");
  if (value_of<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == 0 || std::endian::native != std::endian::little)
    return "it or the host is big-endian, and the kernels are not; use --backend cpu";
  // The full profile promises the rest.
  if (text_of(clGetDeviceInfo, id, CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE") return "";
  if (std::ranges::count(device.extensions, "cles_khr_int64") == 0) return lacks("it has no 64-bit integers");
  constexpr cl_device_fp_config kUsualFloats = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if ((value_of<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) & kUsualFloats) != kUsualFloats)
    return lacks("its floats lack rounding to nearest, or infinity and NaN");
  if (value_of<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE) < 1024)
    return lacks("it takes under 1,024 bytes of a kernel's arguments");
  return "";
}

std::size_t largest_group(cl_device_id device) {
  std::vector<std::size_t> sides(std::max(value_of<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3U));
  clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides.size() * sizeof(std::size_t), sides.data(),
                  nullptr);
  return std::min({value_of<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sides[0], sides[1]});
}

PlatformInfo describe_platform(cl_platform_id id, int& next_index) {
  const auto text = [&](cl_platform_info what) { return text_of(clGetPlatformInfo, id, what); };
  PlatformInfo platform{.name = text(CL_PLATFORM_NAME),
                        .vendor = text(CL_PLATFORM_VENDOR),
                        .version = text(CL_PLATFORM_VERSION),
                        .profile = text(CL_PLATFORM_PROFILE),
                        .extensions = words_of(text(CL_PLATFORM_EXTENSIONS))};
  cl_uint count = 0;
  if (clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return platform;
  std::vector<cl_device_id> ids(count);
  clGetDeviceIDs(id, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
  for (cl_device_id device : ids) platform.devices.emplace_back(describe_device(device)).index = next_index++;
  return platform;
}

std::vector<cl_platform_id> platform_ids() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> ids(count);
  clGetPlatformIDs(count, ids.data(), nullptr);
  return ids;
}

template <class Predicate>
std::vector<DeviceInfo> those(std::vector<DeviceInfo> devices, Predicate wanted) {
  std::erase_if(devices, [&](const DeviceInfo& device) { return !wanted(device); });
  return devices;
}

std::vector<DeviceInfo> matching(const std::string& request, const std::vector<DeviceInfo>& devices) {
  if (request == "gpu" || request == "cpu") {
    return those(devices, [&](const DeviceInfo& device) { return device.type == request; });
  }
  // Its platform's name is spelled out.
  if (request == "pocl") return matching("portable computing language", devices);
  auto found =
      those(devices, [&](const DeviceInfo& device) { return std::to_string(device.index) == request; });
  for (const auto field : {&DeviceInfo::name, &DeviceInfo::platform}) {
    if (!found.empty()) break;
    found = those(devices, [&](const DeviceInfo& device) {
      return lower_case(device.*field).find(request) != std::string::npos;
    });
  }
  return found;
}

std::string refusals_of(const std::vector<DeviceInfo>& devices) {
  std::string text;
  for (const DeviceInfo& device : devices) text += (text.empty() ? "" : "\n") + refusal_of(device);
  return text;
}

auto merit(const DeviceInfo& device) {
  return std::tuple(device.type == "gpu", !device.unified_memory, device.compute_units * device.clock_mhz);
}

}  // namespace

DeviceInfo describe_device(void* handle) {
  auto* id = static_cast<cl_device_id>(handle);
  auto* platform = static_cast<cl_platform_id>(value_of<void*>(id, CL_DEVICE_PLATFORM));
  const auto text = [&](cl_device_info what) { return text_of(clGetDeviceInfo, id, what); };
  constexpr cl_ulong kMiB = 1 << 20;
  DeviceInfo device{.name = text(CL_DEVICE_NAME),
                    .platform = text_of(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                    .vendor = text(CL_DEVICE_VENDOR),
                    .type = type_name(value_of<cl_device_type>(id, CL_DEVICE_TYPE)),
                    .version = text(CL_DEVICE_VERSION),
                    .c_version = text(CL_DEVICE_OPENCL_C_VERSION),
                    .driver_version = text(CL_DRIVER_VERSION),
                    .extensions = words_of(text(CL_DEVICE_EXTENSIONS)),
                    .image_support = value_of<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) != 0,
                    .unified_memory = value_of<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
                    .compute_units = value_of<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS),
                    .clock_mhz = value_of<cl_uint>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
                    .global_memory = value_of<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                    .local_memory = value_of<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE),
                    .constant_memory = value_of<cl_ulong>(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
                    .max_allocation = value_of<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE) / kMiB * kMiB,
                    .max_group_size = largest_group(id),
                    .vector_bytes = value_of<cl_uint>(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR),
                    .handle = id};
  device.why_unusable = lack_of(device);
  device.available = device.why_unusable.empty();
  return device;
}

const DeviceInfo& current_device_info() {
  // A pointer has no destructor, so this still works in that of a static.
  thread_local const DeviceInfo* latest = nullptr;
  if (latest != nullptr && latest->handle == current_device()) return *latest;
  struct Described {
    std::mutex mutex;
    std::map<cl_device_id, DeviceInfo> devices;
  };
  static auto* const kDescribed = new Described;
  const std::scoped_lock lock(kDescribed->mutex);
  const auto [entry, is_new] = kDescribed->devices.try_emplace(current_device());
  if (is_new) entry->second = describe_device(current_device());
  latest = &entry->second;
  return *latest;
}

std::string refusal_of(const DeviceInfo& device) {
  return fmt::format("{} ({}) cannot be used, since {}", device.name, device.platform, device.why_unusable);
}

const std::vector<PlatformInfo>& platforms() {
  // Never destroyed, since the library may be called from the destructor of a static.
  static const auto* const kPlatforms = new std::vector<PlatformInfo>([] {
    std::vector<PlatformInfo> found;
    has_loaded_drivers = true;
    if (!cv::ocl::haveOpenCL()) return found;
    int next_index = 0;
    for (cl_platform_id id : platform_ids()) found.push_back(describe_platform(id, next_index));
    return found;
  }());
  return *kPlatforms;
}

std::string why_no_device() {
  if (!opencv_has_opencl()) {
    return fmt::format("OpenCV {} was built without OpenCL; {}", cv::getVersionString(),
                       "build cvocl against the distribution's OpenCV, or one built with -DWITH_OPENCL=ON");
  }
  if (!platforms().empty()) {
    const bool has_pocl = std::ranges::any_of(
        platforms(), [](const PlatformInfo& platform) { return platform.name == kPoclPlatform; });
    return fmt::format("no OpenCL platform has an available device; `cvocl doctor` tells why. {}",
                       has_pocl ? "PoCL needs POCL_CACHE_DIR to be a folder that you can write"
                                : "The package pocl-opencl-icd makes the CPU one");
  }
  if (std::getenv("OPENCV_OPENCL_RUNTIME") != nullptr) {
    return "OpenCV finds no OpenCL while OPENCV_OPENCL_RUNTIME is set; unset it";
  }
  return "no OpenCL platform is installed; install the GPU's OpenCL driver, or pocl-opencl-icd for the CPU";
}

std::vector<DeviceInfo> select_devices(std::string_view request) {
  return select_devices(request, platforms());
}

std::vector<DeviceInfo> select_devices(std::string_view request, const std::vector<PlatformInfo>& among) {
  std::vector<DeviceInfo> listed;
  for (const PlatformInfo& platform : among) std::ranges::copy(platform.devices, std::back_inserter(listed));
  if (listed.empty()) throw DeviceError(why_no_device());
  const auto is_available = [](const DeviceInfo& device) { return device.available; };
  std::vector<DeviceInfo> devices = those(listed, is_available);
  if (devices.empty()) throw DeviceError(refusals_of(listed));
  if (request == "all") return devices;

  const std::vector<DeviceInfo> named = matching(lower_case(request), listed);
  const std::vector<DeviceInfo> found = those(named, is_available);
  if (!found.empty()) return {*std::ranges::max_element(found, {}, merit)};
  if (!named.empty()) throw DeviceError(refusals_of(named));
  std::string choices;
  for (const DeviceInfo& device : devices) {
    choices += fmt::format("\n  {}: {} ({}, {})", device.index, device.name, device.type, device.platform);
  }
  throw DeviceError(fmt::format("no OpenCL device matches \"{}\"; the devices are:{}", request, choices));
}

}  // namespace cvocl::ocl
