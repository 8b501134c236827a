#include "cli/job/job_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/options/option_values.hpp"
#include "cli/stored_tuning.hpp"
#include "io/video_format.hpp"

namespace cvocl::cli {
namespace {

std::array<int, 3> parse_colour(const std::string& text) {
  if (text == "white") return {255, 255, 255};
  if (text == "black") return {0, 0, 0};
  if (text == "gray" || text == "grey") return {128, 128, 128};
  const std::string hex = text.substr(text.starts_with('#') ? 1 : 0);
  const bool digits = std::ranges::all_of(hex, [](unsigned char c) { return std::isxdigit(c) != 0; });
  if (digits && (hex.size() == 6 || (hex.size() == 3 && text.starts_with('#')))) {
    const std::size_t width = hex.size() / 3;
    const auto part = [&](int i) {
      return std::stoi(hex.substr(i * width, width), nullptr, 16) * (width == 1 ? 17 : 1);
    };
    return {part(0), part(1), part(2)};
  }
  const std::vector<std::string> levels = split(text, text.find('/') == std::string::npos ? ',' : '/');
  if (text.find_first_not_of("0123456789,/") != std::string::npos ||
      (levels.size() != 1 && levels.size() != 3)) {
    throw UsageError(fmt::format(
        "--background takes white, black, gray, #RRGGBB, R,G,B or one level of 0..255, not \"{}\"", text));
  }
  const auto part = [&](std::size_t i) {
    return parse_integer("--background", levels[i % levels.size()], 0, 255);
  };
  return {part(0), part(1), part(2)};
}

/// "gray-blur"
std::string label_of(const ParsedChain& chain) {
  constexpr std::size_t kLongest = 100;
  std::string label;
  for (const Link& link : chain) {
    const std::string name = std::filesystem::path(link.filter.name).stem();
    if (!label.empty() && label.size() + name.size() > kLongest) break;
    label += (label.empty() ? "" : "-") + name;
  }
  return label;
}

}  // namespace

RunSettings run_settings(const Options& options) {
  RunSettings settings{options.backend, options.device, options.strict, {.fuse = !options.no_fuse}};
  if (options.max_device_memory) settings.limits.total = *options.max_device_memory;
  settings.tuning_for = stored_tuning;
  return settings;
}

WriteOptions write_options(const Options& options) {
  WriteOptions write{.strip = options.strip};
  if (!options.format.empty() && !is_video_extension(options.format))
    write.format = &find_format(options.format);
  if (options.quality) write.quality = std::max(1, *options.quality);
  if (!options.background.empty()) write.background = parse_colour(options.background);
  return write;
}

FileJob file_job(const Options& options) {
  return {.chain = std::make_shared<const ParsedChain>(parse_chain(options.chain)),
          .run = run_settings(options),
          .read = {options.max_pixels},
          .write = write_options(options),
          .fast_shrink = options.fast_shrink,
          .jobs = options.jobs,
          .video = {options.frames, options.duration, options.realtime, options.size, options.fps,
                    options.codec}};
}

FileRequest file_request(const Options& options, const ParsedChain& chain) {
  return {.inputs = options.inputs,
          .files_from = options.files_from,
          .output = options.output,
          .label = label_of(chain),
          .discard = options.discard || (options.compare && options.output.empty()),
          .format = options.format,
          .skip_existing = options.skip_existing,
          .shard_index = options.shard.index,
          .shard_count = options.shard.count};
}

}  // namespace cvocl::cli
