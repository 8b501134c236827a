#pragma once

// Tries a user's kernel on test pictures, on several devices.

#include <exception>
#include <span>
#include <string>
#include <vector>

#include "graph/chain.hpp"
#include "ocl/devices.hpp"

namespace cvocl::tools {

struct DeviceCheck {
  struct Finding {
    std::string text;
    /// Whether the pixels cannot be trusted. Otherwise it is a remark.
    bool serious = false;
  };

  ocl::DeviceInfo device;
  /// Why it did not build or run there.
  std::exception_ptr failure;
  std::vector<Finding> findings;
};

struct KernelCheck {
  /// As it ran, with stand-ins for the required values that were not given.
  ParsedChain chain;
  std::vector<Shape> pictures;
  std::vector<DeviceCheck> devices;
};

/// Looks for pixels that differ from those of the first device that works, that change from run to run, that
/// depend on reads beyond @radius, or that are not numbers. A missing picture parameter gets "test:64x48".
KernelCheck check_kernels(ParsedChain chain, std::span<const ocl::DeviceInfo> devices);

}  // namespace cvocl::tools
