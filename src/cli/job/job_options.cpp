#include "cli/job/job_options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/stored_tuning.hpp"
#include "cli/terminal/console.hpp"
#include "io/video_format.hpp"

namespace cvocl::cli {
namespace {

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
  if (options.background) write.background = *options.background;
  return write;
}

}  // namespace

FileJob file_job(const Options& options) {
  return {.chain = std::make_shared<const ParsedChain>(parse_chain(options.chain)),
          .run = run_settings(options),
          .read = {options.max_pixels},
          .write = write_options(options),
          .fast_shrink = options.fast_shrink,
          .jobs = options.jobs,
          .video = options.video};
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

void refuse_unusable_stdout(const Options& options, const FileTask& task) {
  if (task.output != "-") return;
  if (options.json)
    throw UsageError(fmt::format("--json and the {} would both go to stdout; give -o a file",
                                 task.video ? "video" : "image"));
  if (isatty(results_descriptor()) != 0) throw UsageError("stdout is a terminal; pipe it, or give -o a file");
}

}  // namespace cvocl::cli
