#pragma once

// The JSON forms that several commands share.

#include <iosfwd>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/difference.hpp"
#include "graph/template.hpp"
#include "ocl/devices.hpp"
#include "tools/statistics.hpp"

namespace cvocl {
struct TimeSpent;
}

namespace cvocl::tools {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

/// One line unless it is indented. Bytes that are not UTF-8, as file names may hold, become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

/// For files that users keep. Throws Json::exception, or std::range_error for values nested over 16 deep.
Json parse_json(std::istream& stream);

Json json_of(const Timing& timing);
Json json_of(const Shape& shape);
Json json_of(const Tiling& tiling);
Json json_of(const Fields& fields);
/// "max_diff" and "differing_fraction"
Json json_of(const Difference& difference);
/// What identifies a device.
Json json_of(const ocl::DeviceInfo& device);
/// Everything that is known of a platform and its devices.
Json json_of(const ocl::PlatformInfo& platform, std::optional<int> default_device);
Json shares_json(const TimeSpent& time);

}  // namespace cvocl::tools
