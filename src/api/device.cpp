#include "api/contexts.hpp"
#include "api/failures.hpp"
#include "cvocl/cvocl.hpp"

namespace cvocl {

std::vector<Device> Device::all() {
  std::vector<Device> devices;
  for (const ocl::PlatformInfo& platform : ocl::platforms()) {
    for (const ocl::DeviceInfo& device : platform.devices) {
      if (device.available) devices.push_back(Device(device.index));
    }
  }
  return devices;
}

Device Device::find(std::string_view request) {
  if (request == "all") throw UsageError("\"all\" is not one device; Device::all() lists them");
  return Device(ocl::select_devices(request).front().index);
}

std::string Device::name() const {
  return api::device_at(index_).name;
}

std::string Device::platform() const {
  return api::device_at(index_).platform;
}

std::string Device::type() const {
  return api::device_at(index_).type;
}

void Device::bind() const try {
  const ocl::Context context = api::opened_device(index_)->context().cloneWithNewQueue();
  // What the thread has queued so far must not be overtaken from the new queue.
  if (!ocl::Context::getCurrentRef().empty()) ocl::finish();
  context.bind();
} catch (...) {
  api::rethrow_typed();
}

}  // namespace cvocl
