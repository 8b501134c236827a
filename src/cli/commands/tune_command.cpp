#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "cli/commands/bench_operands.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/activity_bar.hpp"
#include "cli/terminal/table.hpp"
#include "filters/registry.hpp"
#include "io/still.hpp"
#include "tools/json.hpp"
#include "tools/tuning/tuner.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

using tools::KernelTuning;
const char* status_text(KernelTuning::Status status) {
  static constexpr std::array kTexts{"searched", "out of time", "not reached", "wrong pixels"};
  return kTexts.at(static_cast<std::size_t>(status));
}

tools::TuneRequest tune_request(const Options& options, const ocl::DeviceInfo& device) {
  BenchOperands operands = bench_operands(options, {});
  if (!operands.own_chains && options.only.empty()) {
    // Common jobs on colour photographs whose kernels the standard table lacks.
    for (const char* chain :
         {"sobel", "blur:2", "median:3", "median:9", "gray", "box:15", "resize:fit=512x512"}) {
      operands.filters.push_back({chain, 3});
    }
  }
  const cv::Size usual = device.type == "cpu" ? cv::Size(1280, 720) : cv::Size(3840, 2160);
  const cv::Size size = options.tuning_size.value_or(operands.size.value_or(usual));
  const cv::Mat image = read_still(operands.image).pixels;

  tools::TuneRequest request;
  request.budget_seconds = options.budget.value_or(request.budget_seconds);
  std::map<std::optional<int>, cv::Mat> pictures;
  for (const tools::FilterCase& filter : operands.filters) {
    cv::Mat& picture = pictures[filter.channels];
    if (picture.empty()) picture = tools::picture_for(filter, image, size);
    request.workloads.push_back({filter.chain, parse_chain(filter.chain), picture});
  }
  for (const Filter& filter : builtin_filters()) {
    for (const std::string& example : filter.examples) {
      // Examples that read a file work only beside it.
      const ParsedChain chain = parse_chain(example);
      if (!files_of(chain).empty() || !wire(chain).pictures.empty()) continue;
      for (const auto& [channels, picture] : pictures)
        request.bystanders.push_back({example, chain, picture});
    }
  }
  return request;
}

std::string tiling_text(const Tiling& tiling) {
  return fmt::format("{}x{} in {}x{}", tiling.span, tiling.rows, tiling.group_x, tiling.group_y);
}

std::string kernels_text(const std::vector<KernelTuning>& kernels) {
  Table table({"kernel", "timed on", "default", ">", "winner", ">", ">gain", ">tried", ">rejected", ""});
  for (const KernelTuning& kernel : kernels) {
    const bool timed = kernel.standard_time.runs > 0;
    std::vector<Cell> row{kernel.key,
                          kernel.workload,
                          tiling_text(kernel.standard),
                          timed ? tools::time_text(kernel.standard_time.median) : "",
                          timed ? "the default" : "",
                          "",
                          "",
                          timed ? std::to_string(kernel.tried) : "",
                          kernel.rejected > 0 ? std::to_string(kernel.rejected) : ""};
    if (kernel.winner) {
      row[4] = tiling_text(*kernel.winner);
      row[5] = tools::time_text(kernel.winner_time.median);
      row[6] = {tools::ratio_text(kernel.standard_time.median / kernel.winner_time.median), Style::green};
    }
    if (kernel.status != KernelTuning::Status::searched) {
      row.emplace_back(status_text(kernel.status),
                       kernel.status == KernelTuning::Status::wrong_pixels ? Style::red : Style::dim);
    }
    table.add(std::move(row));
  }
  return table.text() +
         styled(Style::dim, "  A shape is a work-item's span x rows, in a group of work-items.") + "\n";
}

tools::Json kernels_json(const std::vector<KernelTuning>& kernels) {
  tools::Json list = tools::Json::array();
  for (const KernelTuning& kernel : kernels) {
    list.push_back({{"kernel", kernel.key},
                    {"chain", kernel.workload},
                    {"status", status_text(kernel.status)},
                    {"default", tools::json_of(kernel.standard)},
                    {"winner", kernel.winner ? tools::json_of(*kernel.winner) : tools::Json()},
                    {"tried", kernel.tried},
                    {"rejected", kernel.rejected}});
    if (kernel.standard_time.runs == 0) continue;
    list.back().update({{"default_ms", tools::json_of(kernel.standard_time)},
                        {"tuned_ms", tools::json_of(kernel.winner_time)}});
  }
  return list;
}

std::vector<KernelTuning> tune_device(const Options& options, const ocl::DeviceInfo& info) {
  tools::TuneRequest request = tune_request(options, info);
  request.start = stored_tuning(info);
  const tools::TuningStore store = tuning_store(info);
  // A folder that cannot be written is found now, and an interrupted search keeps what it has.
  store.update({});
  request.finished = [&](const KernelTuning& kernel) { store.update({{kernel.key, kernel.winner}}); };
  ActivityBar bar(!options.quiet);
  request.progress = bar.part();
  ocl::Device device(info);
  const ocl::Binding binding(device);
  return tools::tune(device, request);
}

std::string closing_text(const std::vector<KernelTuning>& kernels, const std::string& path) {
  const auto faster =
      std::ranges::count_if(kernels, [](const KernelTuning& kernel) { return kernel.winner.has_value(); });
  const bool cut_short = std::ranges::any_of(kernels, [](const KernelTuning& kernel) {
    return kernel.status == KernelTuning::Status::out_of_time ||
           kernel.status == KernelTuning::Status::not_reached;
  });
  return fmt::format(
      "{} of {} kernels got faster. Later runs take their shapes from {}\n{}", faster, kernels.size(), path,
      cut_short ? "Time ran out for some; a larger --budget, or another run, goes further.\n" : "");
}

}  // namespace

ExitStatus tune_command(const Options& options) {
  ExitStatus status = ExitStatus::done;
  tools::Json document;
  for (const ocl::DeviceInfo& device : ocl::select_devices(options.device)) {
    const tools::TuningStore store = tuning_store(device);
    tools::Json json{{"device", tools::json_of(device)}, {"file", store.path().string()}};
    std::string text = fmt::format("device {}: {}\n", device.index, tools::device_text(device));
    if (options.reset) {
      const bool removed = store.remove();
      json["removed"] = removed;
      text += removed ? "removed " + store.path().string() + "\n" : "It has no stored shapes.\n";
    } else {
      const std::vector<KernelTuning> kernels = tune_device(options, device);
      json["kernels"] = kernels_json(kernels);
      text += "\n" + kernels_text(kernels) + "\n" + closing_text(kernels, store.path());
      if (std::ranges::count(kernels, KernelTuning::Status::wrong_pixels, &KernelTuning::status) > 0)
        status = ExitStatus::wrong_pixels;
    }
    document["devices"].push_back(json);
    if (!options.json) print(text);
  }
  if (options.json) print_json(document);
  return status;
}

}  // namespace cvocl::cli
