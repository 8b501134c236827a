#include "support/device.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>

#include "graph/chain.hpp"

namespace cvocl::test {
namespace {

/// Closes the device after the last test, since drivers may be gone by the time that statics are destroyed.
struct SharedDevice : testing::Environment {
  void TearDown() override {
    binding.reset();
    device.reset();
  }

  std::optional<ocl::Device> device;
  std::optional<ocl::Binding> binding;
};

auto* const kShared = static_cast<SharedDevice*>(testing::AddGlobalTestEnvironment(new SharedDevice));

}  // namespace

ocl::Device& device() {
  if (!kShared->device) {
    const char* request = std::getenv("CVOCL_DEVICE");
    kShared->binding.emplace(
        kShared->device.emplace(ocl::select_devices(request == nullptr ? "" : request).front()));
  }
  return *kShared->device;
}

cv::Mat apply(std::string_view chain, const cv::Mat& input, Backend backend, const PlanOptions& options,
              ChannelOrder order) {
  cv::Mat output;
  make_executor(backend, bind_chain(parse_chain(chain), Shape::of(input, order)),
                backend == Backend::cpu ? nullptr : &device(), options)
      ->run(input, output);
  return output;
}

}  // namespace cvocl::test
