#include "ocl/devices.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"

namespace cvocl::ocl {
namespace {

int chosen(std::string_view request) {
  const std::vector<PlatformInfo> machine{
      {.devices = {{.index = 0,
                    .name = "EPYC 7763",
                    .platform = "Portable Computing Language",
                    .type = "cpu",
                    .available = true,
                    .compute_units = 64,
                    .clock_mhz = 3000}}},
      {.devices =
           {{.index = 1,
             .name = "UHD 770",
             .platform = "Intel",
             .type = "gpu",
             .available = true,
             .unified_memory = true,
             .compute_units = 32,
             .clock_mhz = 1500},
            {.index = 4, .name = "Arc", .platform = "Intel", .type = "gpu", .why_unusable = "it is old"}}},
      {.devices = {{.index = 3,
                    .name = "GeForce RTX 4060",
                    .platform = "NVIDIA CUDA",
                    .type = "gpu",
                    .available = true,
                    .compute_units = 24,
                    .clock_mhz = 1800}}}};
  return select_devices(request, machine).front().index;
}

TEST(DeviceChoice, DefaultsToTheDiscreteGpu) {
  EXPECT_EQ(chosen(""), 3);
  EXPECT_EQ(chosen("gpu"), 3);
}

TEST(DeviceChoice, TakesAnIndexBeforeAName) {
  EXPECT_EQ(chosen("0"), 0);
  EXPECT_EQ(chosen("4060"), 3);
}

TEST(DeviceChoice, MatchesPartOfANameOrPlatformInAnyCase) {
  EXPECT_EQ(chosen("uhd"), 1);
  EXPECT_EQ(chosen("pocl"), 0);
  EXPECT_EQ(chosen("CPU"), 0);
}

TEST(DeviceChoice, RefusesWhatIsMissingOrUnavailable) {
  EXPECT_THROW(chosen("Radeon"), DeviceError);
  // The index is also a part of a usable device's name.
  for (const char* request : {"arc", "4"}) {
    EXPECT_THAT([&] { chosen(request); },
                testing::ThrowsMessage<DeviceError>("Arc (Intel) cannot be used, since it is old"));
  }
  EXPECT_EQ(chosen("intel"), 1);
}

}  // namespace
}  // namespace cvocl::ocl
