#include "tools/doctor/self_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "codecs/codec_check.hpp"
#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "filters/registry.hpp"
#include "ocl/device.hpp"
#include "tools/doctor/child_process.hpp"
#include "tools/parity.hpp"
#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

using Status = FilterCheck::Status;

// A driver that keeps crashing has said enough.
constexpr int kMostCrashes = 3;
constexpr const char* kCodecCheck = "the JPEG codec";

FilterCheck check_jpeg(ocl::Device& device) {
  const Target target = target_of(device.info());
  ocl::TripSite site(device);
  const OnDevice here = [&](const auto& work) { work(site); };
  ocl::ProgramTrials trials(here);
  const auto fault = check_codec(DeviceCodec(target, trials), target, here);
  if (!fault) return {kCodecCheck, Status::right, "the same as libjpeg"};
  return {kCodecCheck, Status::failed, *fault + ", so JPEG stays on the CPU"};
}

FilterCheck check_chain(ocl::Device& device, const PlanOptions& options, const std::string& chain) {
  // Prime sides, and wide enough for several work-groups.
  static const cv::Mat kPicture = test_picture({.width = 601, .height = 211, .channels = 3});
  try {
    const SharedGraph graph = graph_to_measure(parse_chain(chain), Shape::of(kPicture));
    const Ports tuned =
        run_once(Backend::tuned, graph, ports_for(*graph, {kPicture}), &device, options).ports;
    const Parity parity = check_parity(graph, tuned, device, options);
    if (!parity.wrong_columns.empty()) return {chain, Status::wrong_pixels, parity.wrong_columns.front()};
    Difference worst;
    for (const std::optional<Difference>& stage : parity.nodes) {
      if (stage && stage->max_levels > worst.max_levels) worst = *stage;
    }
    return {chain, parity.holds() ? Status::right : Status::wrong_pixels,
            parity.fusion_is_exact ? difference_text(worst) : "fused stages differ from separate ones"};
  } catch (const std::exception& error) {
    return {chain, Status::failed, error.what()};
  }
}

}  // namespace

std::string_view to_string(Status status) {
  static constexpr std::array kNames{"right", "wrong pixels", "failed", "crashed", "hung", "skipped"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::vector<std::string> every_check(const std::filesystem::path& folder) {
  std::vector<std::string> chains;
  for (const Filter& filter : builtin_filters()) {
    if (filter.name != "lut" && filter.name != "undistort")
      std::ranges::copy(filter.examples, std::back_inserter(chains));
  }
  const std::string cube = folder / "check.cube";
  std::ofstream(cube)
      << "LUT_3D_SIZE 2\n.1 0 .2\n.9 .1 0\n0 .8 .3\n1 1 0\n.2 0 1\n.7 .2 .9\n0 1 .8\n1 .9 1\n";
  chains.push_back("lut:" + escape_for_chain(cube));
  const std::string lens = folder / "check.yml";
  std::ofstream(lens) << "K: [90, 0, 60, 0, 90, 40, 0, 0, 1]\nD: [-0.2, 0.05, 0.01, 0, 0]\n";
  chains.push_back("undistort:" + escape_for_chain(lens));
  chains.emplace_back("gray,blur:size=5,sobel,threshold:60");
  chains.emplace_back(kCodecCheck);
  return chains;
}

Inventory SelfCheck::inventory(const std::string& request) const {
  const auto list = [&](const Send& send) {
    drivers.apply();
    Json answer{{"platforms", Json::array()}, {"devices", Json::array()}, {"failure", ""}};
    std::optional<int> first;
    try {
      first = ocl::select_devices("").front().index;
      for (const ocl::DeviceInfo& device : ocl::select_devices(request))
        answer["devices"].push_back(json_of(device));
    } catch (const DeviceError& error) {
      answer["failure"] = error.what();
    }
    for (const ocl::PlatformInfo& platform : ocl::platforms())
      answer["platforms"].push_back(json_of(platform, first));
    send(json_text(answer));
  };
  Inventory inventory;
  const auto receive = [&](const std::string& line) {
    const Json answer = Json::parse(line);
    inventory.platforms = answer["platforms"];
    inventory.devices.assign(answer["devices"].begin(), answer["devices"].end());
    inventory.failure = answer["failure"];
  };
  const Isolated outcome = run_isolated(list, receive, patience_seconds);
  if (outcome.end != Isolated::End::finished)
    inventory.failure = "loading the drivers together " + outcome.how;
  return inventory;
}

std::vector<FilterCheck> SelfCheck::check(int device_index, const std::vector<std::string>& chains,
                                          const std::function<Tuning(const ocl::DeviceInfo&)>& tuning_for,
                                          const Progress& progress) const {
  std::vector<FilterCheck> checks;
  const auto check_the_rest = [&](const Send& send) {
    drivers.apply();
    const auto report = [&](const FilterCheck& check) {
      send(json_text({static_cast<int>(check.status), check.detail}));
    };
    try {
      ocl::Device device(ocl::select_devices(std::to_string(device_index)).front());
      const ocl::Binding binding(device);
      const PlanOptions options{.tuning = tuning_for(device.info())};
      for (std::size_t i = checks.size(); i < chains.size(); ++i)
        report(chains[i] == kCodecCheck ? check_jpeg(device) : check_chain(device, options, chains[i]));
    } catch (const DeviceError& error) {
      report({.status = Status::failed, .detail = error.what()});
    }
  };
  const auto show_next = [&] {
    if (progress && checks.size() < chains.size())
      progress(chains[checks.size()], 1.0 * checks.size() / chains.size());
  };
  const auto receive = [&](const std::string& line) {
    const Json answer = Json::parse(line);
    checks.push_back({chains.at(checks.size()), static_cast<Status>(answer[0].get<int>()), answer[1]});
    show_next();
  };
  for (int crashes = 0; crashes < kMostCrashes && checks.size() < chains.size(); ++crashes) {
    show_next();
    const Isolated outcome = run_isolated(check_the_rest, receive, patience_seconds);
    if (outcome.end == Isolated::End::finished) break;
    const bool hung = outcome.end == Isolated::End::hung;
    checks.push_back({checks.size() < chains.size() ? chains[checks.size()] : "closing the device",
                      hung ? Status::hung : Status::crashed, "the driver " + outcome.how});
    if (hung) break;
  }
  while (checks.size() < chains.size()) checks.push_back({chains[checks.size()]});
  return checks;
}

}  // namespace cvocl::tools
