#include "tools/json.hpp"

#include "io/printable.hpp"
#include "jobs/files/time_spent.hpp"

namespace cvocl::tools {

std::string json_text(const Json& json, int indent) {
  return printable_json(json.dump(indent, ' ', false, Json::error_handler_t::replace));
}

Json parse_json(std::istream& stream) {
  return Json::parse(stream, [](int depth, Json::parse_event_t, const Json&) {
    // Values are copied by recursion.
    if (depth > 16) throw std::range_error("values nest deeper than 16");
    return true;
  });
}

Json json_of(const Timing& timing) {
  return {{"median", timing.median},
          {"min", timing.min},
          {"max", timing.max},
          {"spread", timing.spread},
          {"runs", timing.runs}};
}

Json json_of(const Shape& shape) {
  return {{"width", shape.width},
          {"height", shape.height},
          {"channels", shape.channels},
          {"bits", 8 * shape.sample_bytes()},
          {"description", to_string(shape)}};
}

Json json_of(const Tiling& tiling) {
  return {
      {"span", tiling.span}, {"rows", tiling.rows}, {"group_x", tiling.group_x}, {"group_y", tiling.group_y}};
}

Json json_of(const Fields& fields) {
  Json json = Json::object();
  for (const auto& [name, value] : fields) json[name] = value;
  return json;
}

Json json_of(const Difference& difference) {
  const auto whole = static_cast<std::int64_t>(std::min(difference.max_levels, 1e15));
  return {{"max_diff",
           static_cast<double>(whole) == difference.max_levels ? Json(whole) : Json(difference.max_levels)},
          {"differing_fraction", difference.differing_share}};
}

Json json_of(const ocl::DeviceInfo& device) {
  return {{"index", device.index},
          {"name", device.name},
          {"platform", device.platform},
          {"type", device.type},
          {"driver_version", device.driver_version}};
}

Json json_of(const ocl::PlatformInfo& platform, std::optional<int> default_device) {
  Json devices = Json::array();
  for (const ocl::DeviceInfo& device : platform.devices) {
    devices.push_back(json_of(device));
    devices.back().update({{"default", device.index == default_device},
                           {"vendor", device.vendor},
                           {"available", device.available},
                           {"why_unusable", or_null(device.why_unusable)},
                           {"version", device.version},
                           {"opencl_c_version", device.c_version},
                           {"image_support", device.image_support},
                           {"unified_memory", device.unified_memory},
                           {"compute_units", device.compute_units},
                           {"clock_mhz", device.clock_mhz},
                           {"global_memory", device.global_memory},
                           {"local_memory", device.local_memory},
                           {"constant_memory", device.constant_memory},
                           {"max_allocation", device.max_allocation},
                           {"max_work_group_size", device.max_group_size},
                           {"extensions", device.extensions}});
  }
  return {{"name", platform.name},       {"vendor", platform.vendor},         {"version", platform.version},
          {"profile", platform.profile}, {"extensions", platform.extensions}, {"devices", devices}};
}

Json shares_json(const TimeSpent& time) {
  return {{"decode", time.share(time.decode)},
          {"device", time.share(time.filter)},
          {"encode", time.share(time.encode)}};
}

}  // namespace cvocl::tools
