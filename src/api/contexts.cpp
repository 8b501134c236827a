#include "api/contexts.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/lru_cache.hpp"
#include "runtime/tuning_file.hpp"

namespace cvocl::api {
namespace {

/// A context stays here, so that a short-lived Chain does not compile again, but the program may be done with
/// it.
constexpr std::size_t kMostCallersContexts = 4;

struct Contexts {
  std::recursive_mutex mutex;
  std::map<int, std::shared_ptr<ocl::Device>> opened;
  LruCache<std::pair<cl_context, cl_device_id>, std::shared_ptr<ocl::Device>> callers{kMostCallersContexts};
  std::map<const void*, Tuning> tunings;
};

/// Never destroyed, since drivers may be gone by the time that statics are.
Contexts& contexts() {
  static auto* const kContexts = new Contexts;
  return *kContexts;
}

bool is_current(const std::shared_ptr<ocl::Device>& device) {
  return device->context().getContext().ptr() == ocl::current_context() &&
         device->info().handle == ocl::current_device();
}

}  // namespace

const ocl::DeviceInfo& device_at(int index) {
  for (const ocl::PlatformInfo& platform : ocl::platforms()) {
    const auto found = std::ranges::find(platform.devices, index, &ocl::DeviceInfo::index);
    if (found != platform.devices.end()) return *found;
  }
  throw DeviceError("there is no OpenCL device " + std::to_string(index));
}

int default_device() {
  static const int kIndex = ocl::select_devices("").front().index;
  return kIndex;
}

std::shared_ptr<ocl::Device> callers_device() {
  const std::scoped_lock lock(contexts().mutex);
  for (const auto& [index, device] : contexts().opened) {
    if (device && is_current(device)) return device;
  }
  return contexts().callers.share(std::pair(ocl::current_context(), ocl::current_device()), [] {
    return std::make_shared<ocl::Device>(ocl::Context::getCurrentRef());
  });
}

std::shared_ptr<ocl::Device> opened_device(int index) {
  const ocl::DeviceInfo& info = device_at(index);
  // OpenCV must settle its default first: until it has, the first context that anyone opens becomes that.
  const bool bound = !ocl::Context::getCurrent().empty();
  const std::scoped_lock lock(contexts().mutex);
  std::shared_ptr<ocl::Device>& device = contexts().opened[index];
  if (!device) {
    // A second context on a GPU would take time and memory.
    device = bound && ocl::current_device() == info.handle
                 ? callers_device()
                 : std::make_shared<ocl::Device>(ocl::open_context(info));
  }
  return device;
}

bool has_opened_device() {
  const std::scoped_lock lock(contexts().mutex);
  return std::ranges::any_of(contexts().opened, [](const auto& entry) { return entry.second != nullptr; });
}

Tuning tuning_of(const ocl::DeviceInfo& device) {
  const std::scoped_lock lock(contexts().mutex);
  const auto [known, is_new] = contexts().tunings.try_emplace(device.handle);
  if (is_new) known->second = read_tuning(tuning_path(device), device).tuning;
  return known->second;
}

}  // namespace cvocl::api
