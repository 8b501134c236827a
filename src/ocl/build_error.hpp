#pragma once

#include <string>

#include "core/error.hpp"

namespace cvocl::ocl {

/// A driver refused a program.
class BuildError : public DeviceError {
 public:
  BuildError(const std::string& device, const std::string& log)
      : DeviceError("a kernel does not compile on " + device + ":\n" + log) {}
};

}  // namespace cvocl::ocl
