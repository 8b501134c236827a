#pragma once

// The JSON forms that several commands share.

#include <nlohmann/json.hpp>
#include <optional>

#include "bench/compare/compare.hpp"

namespace cvocl::bench {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const Timing& timing);
Json json_of(const Shape& shape);
Json json_of(const Tiling& tiling);
/// "max_diff" and "differing_fraction"
Json json_of(const Difference& difference);
/// What identifies a device.
Json json_of(const ocl::DeviceInfo& device);
/// Everything that is known of a platform and its devices.
Json json_of(const ocl::PlatformInfo& platform, std::optional<int> default_device);
/// The first device's results, and with several devices a list of all.
Json json_of(const Comparison& comparison);

}  // namespace cvocl::bench
