#include "cvocl/cvocl.hpp"
#include "ocl/devices.hpp"

namespace cvocl {

Device Device::find(std::string_view request) {
  return Device(ocl::select_devices(request).front().index);
}

}  // namespace cvocl
