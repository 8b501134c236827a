#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/terminal/table.hpp"
#include "core/error.hpp"
#include "io/camera.hpp"
#include "tools/json.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

bool is_in_the_list(std::string_view failure) {
  return std::ranges::any_of(ocl::platforms(), [&](const ocl::PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices, [&](const ocl::DeviceInfo& device) {
      return !device.available && failure.ends_with(device.why_unusable);
    });
  });
}

/// The device that a job with these options would take.
std::optional<int> default_device(const Options& options) {
  try {
    return ocl::select_devices(options.device).front().index;
  } catch (const DeviceError& error) {
    if (!is_in_the_list(error.what())) log_warning(error.what());
    return std::nullopt;
  }
}

std::string extension_lines(const std::vector<std::string>& extensions, const std::string& indent) {
  const std::string names = fmt::format("extensions: {}", fmt::join(extensions, " "));
  return indent + styled(Style::dim, wrapped(names, indent + "  ", 88)) + "\n";
}

std::string device_lines(const ocl::DeviceInfo& device, bool is_default, bool verbose) {
  using tools::bytes_text;
  const std::string indent(6, ' ');
  std::string text =
      fmt::format("{} {:>2}  {}{}\n", styled(Style::green, is_default ? "*" : " "), device.index,
                  styled(Style::bold, device.name), is_default ? "  (default)" : "");
  text += fmt::format("{}{} · {} · {} compute units · {} · {}\n", indent, device.type,
                      device.available ? "available" : styled(Style::red, "unusable"), device.compute_units,
                      bytes_text(device.global_memory), device.image_support ? "images" : "no images");
  text += fmt::format("{}{} · {}\n", indent, device.version, device.c_version);
  if (!device.available)
    text += indent + wrapped("It cannot be used, since " + device.why_unusable + ".", indent, 88) + "\n";
  if (!verbose) return text;
  text += fmt::format("{}{} · driver {} · {} MHz · {} memory\n", indent, device.vendor, device.driver_version,
                      device.clock_mhz, device.unified_memory ? "the host's" : "its own");
  text += fmt::format("{}limits: {} a buffer · {} local · {} constant · {} work-items a group\n", indent,
                      bytes_text(device.max_allocation), bytes_text(device.local_memory),
                      bytes_text(device.constant_memory), device.max_group_size);
  return text + extension_lines(device.extensions, indent);
}

std::string platform_lines(const ocl::PlatformInfo& platform, std::optional<int> chosen, bool verbose) {
  std::string text = fmt::format("{} · {} · {}\n{}\n", styled(Style::bold, platform.name), platform.vendor,
                                 platform.profile, styled(Style::dim, platform.version));
  if (verbose) text += extension_lines(platform.extensions, "");
  for (const ocl::DeviceInfo& device : platform.devices) {
    text += device_lines(device, device.index == chosen, verbose);
  }
  return platform.devices.empty() ? text + "      no devices\n" : text;
}

std::string camera_lines(const Camera& camera) {
  std::string text = fmt::format(
      "{}  {} ({}){}\n", styled(Style::bold, fmt::format("cam:{}", camera.index)), camera.name,
      camera.device(), camera.is_output ? fmt::format(" · an output, for -o cam:{}", camera.index) : "");
  if (!camera.problem.empty()) text += "      " + styled(Style::red, camera.problem) + "\n";
  for (const std::string& line : describe_modes(camera)) text += "      " + line + "\n";
  return text;
}

tools::Json json_of(const Camera& camera) {
  tools::Json modes = tools::Json::array();
  for (const CameraMode& mode : camera.modes) {
    modes.push_back({{"format", mode.format},
                     {"width", mode.size.width},
                     {"height", mode.size.height},
                     {"fps", mode.fps}});
  }
  return {{"index", camera.index},
          {"name", camera.name},
          {"path", camera.device()},
          {"error", tools::or_null(camera.problem)},
          {"modes", modes}};
}

}  // namespace

ExitStatus devices_command(const Options& options) {
  const std::optional<int> chosen = default_device(options);
  if (options.json) {
    tools::Json document{{"platforms", tools::Json::array()}};
    for (const auto& platform : ocl::platforms())
      document["platforms"].push_back(tools::json_of(platform, chosen));
    document["cameras"] = tools::Json::array();
    document["outputs"] = tools::Json::array();
    for (const Camera& camera : list_cameras()) {
      if (camera.captures) document["cameras"].push_back(json_of(camera));
      if (camera.is_output) document["outputs"].push_back(json_of(camera));
    }
    print_json(document);
    return ExitStatus::done;
  }
  std::vector<std::string> blocks;
  for (const auto& platform : ocl::platforms())
    blocks.push_back(platform_lines(platform, chosen, options.verbose));
  if (blocks.empty()) blocks.emplace_back("There is no OpenCL platform, so filters run on the CPU.\n");
  for (const Camera& camera : list_cameras()) blocks.push_back(camera_lines(camera));
  print(fmt::format("{}", fmt::join(blocks, "\n")));
  return ExitStatus::done;
}

}  // namespace cvocl::cli
