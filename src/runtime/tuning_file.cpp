#include "runtime/tuning_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <fstream>

#ifndef CVOCL_WITHOUT_JSON
#include <nlohmann/json.hpp>
#endif

#include "runtime/host.hpp"

namespace cvocl {

std::filesystem::path tuning_path(const ocl::DeviceInfo& device, std::filesystem::path folder) {
  if (folder.empty() && !user_cache_folder().empty()) folder = user_cache_folder() / "cvocl";
  std::string name = fmt::format("tuning-{:.60}-{:.120}", device.platform, device.name);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return folder.empty() ? folder : folder / (name + ".json");
}

#ifdef CVOCL_WITHOUT_JSON

StoredTuning read_tuning(const std::filesystem::path& /*path*/, const ocl::DeviceInfo& /*device*/) {
  return {.warning = "this build reads no tuning, since nlohmann_json was missing"};
}

#else

namespace {

using Json = nlohmann::json;

/// Values are copied by recursion.
bool refuse_deep_nesting(int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
  if (depth > 16) throw std::range_error("values nest deeper than 16");
  return true;
}

int number_in(const Json& tiling, const char* name, int max) {
  const Json& value = tiling.at(name);
  if (!value.is_number_unsigned() || value < 1 || value > max) {
    throw std::range_error(fmt::format("{} is not in 1..{}", name, max));
  }
  return value;
}

Tiling tiling_of(const Json& json) {
  const Tiling tiling{number_in(json, "span", 32), number_in(json, "rows", 256),
                      number_in(json, "group_x", 1024), number_in(json, "group_y", 1024)};
  if (!std::has_single_bit(static_cast<unsigned>(tiling.span)))
    throw std::range_error("span is no power of two");
  return tiling;
}

}  // namespace

StoredTuning read_tuning(const std::filesystem::path& path, const ocl::DeviceInfo& device) {
  std::error_code missing;
  if (!std::filesystem::exists(path, missing)) return {};
  const auto ignored = [&](std::string_view reason) {
    return StoredTuning{.warning =
                            fmt::format("ignoring {}, which {}; `cvocl tune` replaces it and `cvocl tune "
                                        "--reset` removes it",
                                        path.string(), reason)};
  };
  try {
    if (std::filesystem::file_size(path) > kLargestTuningFile) return ignored("is damaged (over 1 MiB)");
    std::ifstream stream(path);
    const Json file = Json::parse(stream, refuse_deep_nesting);
    if (file.at("format") != kTuningFormat) return ignored("has another format");
    if (file.at("device").at("driver_version").get<std::string>() != device.driver_version) {
      return ignored("is from another version of the driver");
    }
    StoredTuning stored;
    for (const auto& [key, tiling] : file.at("tilings").get_ref<const Json::object_t&>()) {
      stored.tuning[key] = tiling_of(tiling);
    }
    return stored;
  } catch (const Json::exception&) {
    return ignored("is damaged");
  } catch (const std::exception& error) {
    return ignored(fmt::format("is damaged ({})", error.what()));
  }
}

#endif

}  // namespace cvocl
