#include "tools/suite/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

// A launch takes 2 to 5 microseconds on most hosts. One this slow hides the fastest kernels at 4K.
constexpr double kSlowLaunchMs = 0.007;
// The first size of at least this many pixels gives the report's pictures.
constexpr int kPicturePixels = 512 * 512;

std::vector<cv::Size> sizes_for(const ocl::DeviceInfo& device, std::vector<cv::Size> sizes) {
  if (sizes.empty()) {
    sizes = {{128, 128}, {256, 256}, {512, 512}, {1280, 720}, {1920, 1080}};
    if (device.type != "cpu") sizes.emplace_back(3840, 2160);
  }
  std::ranges::sort(sizes, {}, [](cv::Size size) { return std::pair(size.area(), size.width); });
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

Clock choose_clock(ocl::Device& device, std::vector<std::string>& notes) {
  if (device.info().type == "cpu") return Clock::host;
  const double launch_ms = measure_launch(device).median;
  if (launch_ms < kSlowLaunchMs) return Clock::host;
  notes.push_back(
      fmt::format("A launch takes this host {}, which hides fast kernels, so filters on the device are "
                  "timed by events.",
                  time_text(launch_ms)));
  return Clock::events;
}

std::optional<CudaPeer> open_cuda(const std::string& module, const ocl::DeviceInfo& device,
                                  std::vector<std::string>& notes) {
  if (module.empty()) return std::nullopt;
  try {
    return CudaPeer(module, device.name);
  } catch (const DeviceError& error) {
    notes.push_back(fmt::format("NPP and cuBLAS are left out: {}.", error.what()));
    return std::nullopt;
  }
}

/// A size that the chain does not fit, as with a crop, is left out, unless none fits.
std::vector<FilterResult> sweep(FilterBench bench, const FilterCase& filter, const SuiteRequest& request,
                                SuiteResult& suite, const std::function<void(const std::string&)>& begin) {
  std::vector<FilterResult> results;
  bool wants_pictures = request.keep_pictures;
  for (const cv::Size size : suite.sizes) {
    begin(filter.chain + " at " + size_text(size));
    const bool last = size == suite.sizes.back();
    bench.keep_pictures = wants_pictures && (last || size.area() >= kPicturePixels);
    try {
      results.push_back(measure_filter(bench, filter, picture_for(filter, request.image, size)));
      wants_pictures = wants_pictures && !bench.keep_pictures;
    } catch (const UsageError& error) {
      if (last && results.empty()) throw;
      suite.notes.push_back(fmt::format("{} is left out: {}.", size_text(size), error.what()));
    }
  }
  return results;
}

}  // namespace

std::vector<FilterResult> SuiteResult::at(cv::Size size) const {
  std::vector<FilterResult> results;
  for (const std::vector<FilterResult>& filter : filters) {
    std::ranges::copy_if(filter, std::back_inserter(results),
                         [&](const FilterResult& result) { return result.input.size() == size; });
  }
  return results;
}

bool SuiteResult::within_tolerance() const {
  return (!matmul || matmul->agrees()) && std::ranges::all_of(filters, [](const auto& filter) {
           return std::ranges::all_of(filter, &FilterResult::within_tolerance);
         });
}

SuiteResult run_suite(const ocl::DeviceInfo& info, const SuiteRequest& request) {
  ocl::Device device(info);
  const ocl::Binding binding(device);
  SuiteResult suite{
      .device = info, .cpu_threads = cv::getNumThreads(), .sizes = sizes_for(info, request.sizes)};
  const std::optional<CudaPeer> cuda = open_cuda(request.cuda_module, info, suite.notes);

  const auto steps = static_cast<double>(request.filters.size() * suite.sizes.size()) +
                     (request.transfers ? 1 : 0) + (request.matmul ? 1 : 0);
  int begun = 0;
  const auto begin = [&](const std::string& activity) {
    if (request.progress) request.progress(activity, begun++ / steps);
  };
  if (request.transfers) {
    begin("transfers");
    suite.transfers = measure_transfers(device);
  }
  if (request.matmul) {
    begin("matrix product");
    const bool roomy = info.type != "cpu" && info.global_memory >= std::uint64_t{1} << 30;
    suite.matmul =
        measure_matmul(device, request.matrix_side.value_or(roomy ? 4096 : 1024), cuda ? &*cuda : nullptr);
  }
  if (request.filters.empty()) return suite;
  suite.clock = request.clock ? *request.clock : choose_clock(device, suite.notes);
  for (const FilterCase& filter : request.filters) {
    suite.filters.push_back(
        sweep({device, request.options, cuda ? &*cuda : nullptr}, filter, request, suite, begin));
  }
  return suite;
}

std::optional<Means> means_of(const std::vector<FilterResult>& results, Clock clock) {
  std::vector<double> over_cpu;
  std::vector<double> over_umat;
  std::vector<double> over_best;
  std::vector<double> whole_over_cpu;
  std::vector<double> whole_over_opencv;
  for (const FilterResult& result : results) {
    if (!result.filter.in_means || !result.cpu || !result.umat) continue;
    const double tuned = result.tuned.ms(clock);
    over_cpu.push_back(result.cpu->ms(clock) / tuned);
    over_umat.push_back(result.umat->ms(clock) / tuned);
    over_best.push_back(result.best_peer_ms(clock).value() / tuned);
    whole_over_cpu.push_back(speedup_with_transfers(result, result.tuned).value_or(NAN));
    whole_over_opencv.push_back(speedup_over_opencv(result).value_or(NAN));
  }
  if (over_cpu.size() < 2) return std::nullopt;
  return Means{static_cast<int>(over_cpu.size()), geometric_mean(over_cpu),
               geometric_mean(over_umat),         geometric_mean(over_best),
               geometric_mean(whole_over_cpu),    geometric_mean(whole_over_opencv)};
}

std::optional<double> speedup(const FilterResult& result, const PeerResult& peer, Clock clock) {
  if (!result.cpu || peer.ran_on_cpu) return std::nullopt;
  return result.cpu->time.median / peer.ms(clock);
}

std::optional<double> speedup_with_transfers(const FilterResult& result, const PeerResult& peer) {
  if (!result.cpu || peer.ran_on_cpu || !peer.round_trip) return std::nullopt;
  return result.cpu->time.median / peer.round_trip->total.median;
}

std::optional<double> speedup_over_opencv(const FilterResult& result) {
  if (!result.cpu || !result.tuned.round_trip) return std::nullopt;
  return result.opencv.value_or(*result.cpu).time.median / result.tuned.round_trip->total.median;
}

std::optional<cv::Size> wins_from(const std::vector<FilterResult>& sweep) {
  std::optional<cv::Size> from;
  for (const FilterResult& result : sweep) {
    if (speedup_with_transfers(result, result.tuned).value_or(0) <= 1) {
      from.reset();
    } else if (!from) {
      from = result.input.size();
    }
  }
  return from;
}

}  // namespace cvocl::tools
