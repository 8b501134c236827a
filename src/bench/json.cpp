#include "bench/json.hpp"

#include "bench/wording.hpp"

namespace cvocl::bench {
namespace {

Json json_of(const StageResult& stage) {
  Json json{{"name", stage.name}, {"ran_on", to_string(stage.ran_on)}};
  if (stage.difference) {
    json.update(bench::json_of(*stage.difference));
    json["tolerance"] = stage.tolerance.levels;
    json["within_tolerance"] = stage.difference->within_tolerance;
  }
  return json;
}

Json json_of(const BackendResult& row, int cpu_threads) {
  Json json{{"compute_ms", bench::json_of(row.compute)}, {"first_run_ms", row.first_run_ms}};
  if (row.backend == Backend::cpu) {
    json["threads"] = cpu_threads;
    return json;
  }
  json.update({{"total_ms", bench::json_of(row.total)},
               {"device_ms", row.by_events.median},
               {"upload_ms", row.upload.median},
               {"download_ms", row.download.median},
               {"speedup", or_null(row.speedup)},
               {"speedup_with_transfers", or_null(row.speedup_with_transfers)},
               {"is_reference", !row.difference}});
  json.update(bench::json_of(row.difference.value_or(Difference())));
  for (const StageResult& stage : row.stages) json["stages"].push_back(json_of(stage));
  return json;
}

Json json_of(const DeviceComparison& comparison, int cpu_threads) {
  Json json{{"device", bench::json_of(comparison.device)}, {"device_open_ms", comparison.open_ms}};
  for (const BackendResult& row : comparison.rows) {
    json["backends"][std::string(to_string(row.backend))] = json_of(row, cpu_threads);
  }
  json["faults"] = comparison.faults;
  json["verdict"] = verdict(comparison);
  return json;
}

}  // namespace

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

Json json_of(const Comparison& comparison) {
  Json json = json_of(comparison.devices.front(), comparison.cpu_threads);
  json["within_tolerance"] = comparison.within_tolerance();
  if (comparison.devices.size() > 1) {
    for (const DeviceComparison& device : comparison.devices) {
      json["devices"].push_back(json_of(device, comparison.cpu_threads));
    }
  }
  return json;
}

}  // namespace cvocl::bench
