// For LD_PRELOAD over any OpenCL driver: it lowers what devices and kernels report, and refuses what goes
// beyond that. OpenCV looks its calls up in the loader itself, so its own kernels see none of this, and a
// program that could not have been built is refused when its kernels are created.
//
//   FAKE_GROUP_SIZE           a device's largest work-group
//   FAKE_GROUP_SIDE           and the longest side of one
//   FAKE_KERNEL_GROUP_SIZE    a kernel's largest work-group
//   FAKE_LOCAL_MEMORY         a device's bytes of local memory
//   FAKE_LOCAL_RESERVE        what the driver adds to a kernel that takes any
//   FAKE_VECTOR_BYTES         1 for a CPU to run the tiled kernels, since those by lines meet no limit
//   FAKE_GPU                  1 for each platform's first device to pass for a GPU
//   FAKE_LACK                 what that lacks: 1.2, compiler, processor or endian; as an embedded one, int64,
//                             rounding or none
//   FAKE_PLATFORM             the name of every platform
//
// A kernel's arguments always end at 1,024 bytes.

#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

using Sides = std::array<std::size_t, 3>;
constexpr std::size_t kMostArgumentBytes = 1024;

struct Arguments {
  std::mutex mutex;
  std::map<cl_kernel, std::map<cl_uint, std::size_t>> bytes;
};
Arguments& arguments = *new Arguments;

std::size_t setting(const char* name, std::size_t otherwise = SIZE_MAX) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::strtoull(text, nullptr, 10);
}

template <class T>
void lower(void* value, std::size_t most) {
  *static_cast<T*>(value) = std::min<T>(*static_cast<T*>(value), most);
}

bool passes_for_gpu(cl_device_id device) {
  if (setting("FAKE_GPU", 0) == 0) return false;
  cl_platform_id platform = nullptr;
  REAL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof(void*), static_cast<void*>(&platform), nullptr);
  cl_device_id first = nullptr;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
  return device == first;
}

std::string_view lack_of(cl_device_id device) {
  const char* lack = std::getenv("FAKE_LACK");
  return lack != nullptr && passes_for_gpu(device) ? lack : "";
}

std::optional<std::string> faked_text(std::string_view lack, cl_device_info what) {
  if (lack == "1.2" && what == CL_DEVICE_VERSION) return "OpenCL 1.1 Fake";
  if (lack == "1.2" && what == CL_DEVICE_OPENCL_C_VERSION) return "OpenCL C 1.1";
  if (lack == "processor" && what == CL_DEVICE_VERSION)
    return "OpenCL 1.2 pocl HSTR: pthread-x86_64-pc-linux-gnu-generic";
  if (lack != "int64" && lack != "rounding" && lack != "none") return std::nullopt;
  if (what == CL_DEVICE_PROFILE) return "EMBEDDED_PROFILE";
  if (what == CL_DEVICE_EXTENSIONS) return lack == "int64" ? "cl_khr_icd" : "cl_khr_icd cles_khr_int64";
  return std::nullopt;
}

cl_int answer(const std::string& text, size_t room, void* value, size_t* size) {
  if (size != nullptr) *size = text.size() + 1;
  if (value != nullptr) std::snprintf(static_cast<char*>(value), room, "%s", text.c_str());
  return CL_SUCCESS;
}

template <class T>
T real_fact(cl_kernel kernel, cl_kernel_work_group_info what) {
  T value{};
  REAL(clGetKernelWorkGroupInfo)(kernel, nullptr, what, sizeof value, &value, nullptr);
  return value;
}

cl_ulong with_reserve(cl_ulong local_bytes) {
  // NVIDIA's driver counts a byte where there is none.
  return local_bytes > 1 ? local_bytes + setting("FAKE_LOCAL_RESERVE", 0) : local_bytes;
}

cl_int refuse(cl_int status, const char* reason) {
  std::fprintf(stderr, "fake_limits: %s\n", reason);
  return status;
}

cl_int check_group(const Sides& group, std::size_t most_items) {
  if (std::ranges::max(group) > setting("FAKE_GROUP_SIDE"))
    return refuse(CL_INVALID_WORK_ITEM_SIZE, "a side of the group is too long");
  if (group[0] * group[1] * group[2] > std::min(most_items, setting("FAKE_GROUP_SIZE")))
    return refuse(CL_INVALID_WORK_GROUP_SIZE, "the group is too large");
  return CL_SUCCESS;
}

/// A compiler knows the device's limits, and not yet the kernel's.
bool could_be_built(cl_kernel kernel) {
  const std::scoped_lock lock(arguments.mutex);
  arguments.bytes.erase(kernel);
  if (real_fact<cl_ulong>(kernel, CL_KERNEL_LOCAL_MEM_SIZE) > setting("FAKE_LOCAL_MEMORY"))
    return refuse(CL_BUILD_PROGRAM_FAILURE, "the kernel declares too much local memory") == CL_SUCCESS;
  return check_group(real_fact<Sides>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE), SIZE_MAX) == CL_SUCCESS;
}

std::size_t argument_bytes(cl_kernel kernel) {
  const std::scoped_lock lock(arguments.mutex);
  std::size_t sum = 0;
  for (const auto& [index, bytes] : arguments.bytes[kernel]) sum += bytes;
  return sum;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* value,
                         size_t* size) {
  const char* name = std::getenv("FAKE_PLATFORM");
  if (name != nullptr && what == CL_PLATFORM_NAME) return answer(name, room, value, size);
  return REAL(clGetPlatformInfo)(platform, what, room, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
  const std::string_view lack = lack_of(device);
  if (const std::optional<std::string> text = faked_text(lack, what)) return answer(*text, room, value, size);
  const cl_int status = REAL(clGetDeviceInfo)(device, what, room, value, size);
  if (status != CL_SUCCESS || value == nullptr) return status;
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE) lower<std::size_t>(value, setting("FAKE_GROUP_SIZE"));
  if (what == CL_DEVICE_LOCAL_MEM_SIZE) lower<cl_ulong>(value, setting("FAKE_LOCAL_MEMORY"));
  if (what == CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR) lower<cl_uint>(value, setting("FAKE_VECTOR_BYTES"));
  if (what == CL_DEVICE_MAX_PARAMETER_SIZE) lower<std::size_t>(value, kMostArgumentBytes);
  if (what == CL_DEVICE_MAX_WORK_ITEM_SIZES) {
    for (std::size_t& side : std::span(static_cast<std::size_t*>(value), 3))
      side = std::min({side, setting("FAKE_GROUP_SIDE"), setting("FAKE_GROUP_SIZE")});
  }
  if (what == CL_DEVICE_TYPE && passes_for_gpu(device))
    *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if ((what == CL_DEVICE_COMPILER_AVAILABLE && lack == "compiler") ||
      (what == CL_DEVICE_ENDIAN_LITTLE && lack == "endian"))
    *static_cast<cl_bool*>(value) = CL_FALSE;
  if (what == CL_DEVICE_SINGLE_FP_CONFIG && lack == "rounding")
    *static_cast<cl_device_fp_config*>(value) = CL_FP_ROUND_TO_ZERO;
  return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                                size_t room, void* value, size_t* size) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, what, room, value, size);
  if (status != CL_SUCCESS || value == nullptr) return status;
  if (what == CL_KERNEL_WORK_GROUP_SIZE)
    lower<std::size_t>(value, std::min(setting("FAKE_KERNEL_GROUP_SIZE"), setting("FAKE_GROUP_SIZE")));
  if (what == CL_KERNEL_LOCAL_MEM_SIZE)
    *static_cast<cl_ulong*>(value) = with_reserve(*static_cast<cl_ulong*>(value));
  return status;
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  cl_kernel kernel = REAL(clCreateKernel)(program, name, status);
  if (kernel == nullptr || could_be_built(kernel)) return kernel;
  clReleaseKernel(kernel);
  if (status != nullptr) *status = CL_INVALID_PROGRAM_EXECUTABLE;
  return nullptr;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const cl_int status = REAL(clCreateKernelsInProgram)(program, room, kernels, count);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  const std::span made(kernels, count != nullptr ? *count : room);
  if (std::ranges::all_of(made, could_be_built)) return status;
  std::ranges::for_each(made, clReleaseKernel);
  return CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const std::scoped_lock lock(arguments.mutex);
  arguments.bytes[kernel][index] = value != nullptr ? size : sizeof(cl_mem);
  return REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* grid, const size_t* group, cl_uint count,
                              const cl_event* events, cl_event* event) {
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(void*), static_cast<void*>(&device), nullptr);
  if (const std::string_view lack = lack_of(device); !lack.empty() && lack != "none")
    return refuse(CL_INVALID_DEVICE, "the device cannot run this");
  Sides sides{1, 1, 1};
  if (group != nullptr) std::copy_n(group, dimensions, sides.begin());
  if (const cl_int status = check_group(sides, setting("FAKE_KERNEL_GROUP_SIZE")); status != CL_SUCCESS)
    return status;
  if (with_reserve(real_fact<cl_ulong>(kernel, CL_KERNEL_LOCAL_MEM_SIZE)) > setting("FAKE_LOCAL_MEMORY"))
    return refuse(CL_OUT_OF_RESOURCES, "the kernel takes too much local memory");
  if (argument_bytes(kernel) > kMostArgumentBytes)
    return refuse(CL_OUT_OF_RESOURCES, "the kernel's arguments are too long");
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, grid, group, count, events, event);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
