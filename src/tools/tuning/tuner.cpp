#include "tools/tuning/tuner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "jobs/stopwatch.hpp"
#include "tools/batches.hpp"
#include "tools/parity.hpp"

namespace cvocl::tools {
namespace {

using Status = KernelTuning::Status;

const Effort kSearchEffort{.relative_error = 0.01, .min_ms = 20, .max_ms = 120, .min_runs = 3};
const Effort kFinalEffort{.relative_error = 0.005, .min_ms = 100, .max_ms = 400, .min_runs = 5};
// Compiling takes some drivers seconds. A few candidates for some kernels then gain more than one for each.
constexpr int kFewestCandidates = 4;
constexpr std::size_t kMostBystanders = 3;

bool is_faster(const Timing& ours, const Timing& theirs) {
  return ours.median * (1 + doubt_between(ours, theirs)) < theirs.median;
}

/// A workload on the device, under any tuning.
class Track {
 public:
  Track(ocl::Device& device, const Workload& workload)
      : device_(device),
        workload_(workload),
        graph_(graph_to_measure(workload.chain, Shape::of(workload.picture))) {}

  [[nodiscard]] const std::string& name() const { return workload_.name; }

  [[nodiscard]] std::vector<Pass> passes(const Tuning& tuning = {}) const {
    return make_plan(*graph_, target_of(device_.info()), {.tuning = tuning}).passes;
  }

  [[nodiscard]] std::optional<Pass> pass(const std::string& key, const Tuning& tuning = {}) const {
    const std::vector<Pass> all = passes(tuning);
    const auto found = std::ranges::find(all, key, &Pass::tuning_key);
    return found == all.end() ? std::nullopt : std::optional(*found);
  }

  bool default_matches_cpu() {
    const Sample& sample = samples().back();
    return check_parity(sample.graph, sample.results[0], device_, {}).holds();
  }

  bool keeps_pixels(const Tuning& tuning) {
    return std::ranges::all_of(samples(), [&](const Sample& sample) {
      const std::array<Ports, 2> results = results_of(sample, tuning);
      return same_results(*sample.graph, results[0], sample.results[0]) &&
             same_results(*sample.graph, results[1], sample.results[1]);
    });
  }

  /// Times the two in turns: by events on a GPU, where a launch may take the host longer than the kernel
  /// runs.
  [[nodiscard]] std::array<Timing, 2> race(const Tuning& first, const Tuning& second,
                                           const Effort& effort) const {
    const Clock clock = device_.info().type == "cpu" ? Clock::host : Clock::events;
    std::vector<Trial> trials;
    for (const Tuning& tuning : {first, second}) {
      const std::shared_ptr executor = make_executor(Backend::tuned, graph_, &device_, {.tuning = tuning});
      executor->upload(ports_for(*graph_, {workload_.picture}).inputs);
      const Batch batch = opencl_batch([executor] { executor->compute(); });
      batch(1, Clock::host);
      const int count = batch(1, Clock::host) < 0.5 ? 10 : 1;
      trials.emplace_back([=] { return std::vector{batch(count, clock)}; });
    }
    const auto times = sample_in_turns(trials, effort);
    return {times[0][0], times[1][0]};
  }

 private:
  /// Two pictures, since pixels that a candidate leaves unwritten may be right by chance in a reused buffer.
  struct Sample {
    SharedGraph graph;
    std::array<cv::Mat, 2> inputs;
    std::array<Ports, 2> results;
  };

  [[nodiscard]] std::array<Ports, 2> results_of(const Sample& sample, const Tuning& tuning) const {
    const auto executor = make_executor(Backend::tuned, sample.graph, &device_, {.tuning = tuning});
    std::array<Ports, 2> results;
    for (std::size_t i = 0; i < results.size(); ++i) {
      results.at(i) = {ports_for(*sample.graph, {sample.inputs.at(i)}).inputs,
                       std::vector<Port>(sample.graph->outputs.size())};
      executor->run(results.at(i));
    }
    return results;
  }

  void add_sample(const cv::Mat& picture) {
    Sample sample{.graph = graph_to_measure(workload_.chain, Shape::of(picture)), .inputs = {picture}};
    cv::flip(picture, sample.inputs[1], -1);
    sample.results = results_of(sample, {});
    samples_.push_back(std::move(sample));
  }

  /// The whole picture, and a piece with prime sides, which no tiling divides.
  const std::vector<Sample>& samples() {
    if (!samples_.empty()) return samples_;
    const cv::Mat& picture = workload_.picture;
    add_sample(picture);
    try {
      add_sample(picture(cv::Rect(0, 0, 331, 211) & cv::Rect({}, picture.size())).clone());
    } catch (const UsageError&) {
      // The chain needs the whole picture, as a crop may.
    }
    return samples_;
  }

  ocl::Device& device_;
  const Workload& workload_;
  SharedGraph graph_;
  std::vector<Sample> samples_;
};

class Search {
 public:
  Search(Track& track, KernelTuning& result) : track_(track), result_(result), best_(result.standard) {
    seen_.push_back(as_planned(best_));
  }

  /// Goes on while `has_time`, which is told how many candidates were tried.
  void climb(std::optional<Tiling> start, const std::function<bool(int)>& has_time) {
    if (start) challenge(*start);
    result_.status = Status::searched;
    for (std::size_t move = 0, failures = 0; failures < neighbours(best_).size();) {
      if (!has_time(result_.tried)) {
        result_.status = Status::out_of_time;
        return;
      }
      // A move that helped is tried again.
      if (challenge(neighbours(best_)[move])) {
        failures = 0;
      } else {
        ++failures;
        move = (move + 1) % neighbours(best_).size();
      }
    }
  }

  /// The best of many noisy races is flattered by chance, so it must win again, in a longer one.
  void confirm(std::span<Track> bystanders) {
    const Tuning tuning = best_ == result_.standard ? Tuning() : with(best_);
    const auto [standard, challenger] =
        track_.race({}, tuning, tuning.empty() ? kSearchEffort : kFinalEffort);
    result_.standard_time = result_.winner_time = standard;
    if (tuning.empty() || !is_faster(challenger, standard)) return;
    for (Track& other : bystanders) {
      if (!is_sound(other, best_)) return;
      const auto [before, after] = other.race({}, tuning, kFinalEffort);
      if (is_faster(before, after)) return;
    }
    result_.winner = best_;
    result_.winner_time = challenger;
  }

 private:
  [[nodiscard]] Tuning with(const Tiling& tiling) const { return {{result_.key, tiling}}; }

  /// The planner may clamp or shrink a tiling into one that was tried. None if it cannot be made to fit.
  [[nodiscard]] std::optional<Tiling> as_planned(const Tiling& tiling) const {
    try {
      return track_.pass(result_.key, with(tiling)).value().tiling;
    } catch (const DeviceError&) {
      return std::nullopt;
    }
  }

  bool is_sound(Track& track, const Tiling& tiling) {
    try {
      if (track.keeps_pixels(with(tiling))) return true;
    } catch (const DeviceError&) {
      // Too many registers for its group, or the like.
    }
    ++result_.rejected;
    return false;
  }

  bool challenge(const Tiling& candidate) {
    const std::optional<Tiling> planned = as_planned(candidate);
    if (!planned || std::ranges::count(seen_, planned) > 0) return false;
    seen_.push_back(planned);
    ++result_.tried;
    if (!is_sound(track_, candidate)) return false;
    const auto [holder, challenger] = track_.race(with(best_), with(candidate), kSearchEffort);
    if (!is_faster(challenger, holder)) return false;
    best_ = candidate;
    return true;
  }

  Track& track_;
  KernelTuning& result_;
  Tiling best_;
  std::vector<std::optional<Tiling>> seen_;
};

std::vector<KernelTuning> kernels_of(ocl::Device& device, const TuneRequest& request) {
  std::vector<KernelTuning> kernels;
  for (const Workload& workload : request.workloads) {
    for (const Pass& pass : Track(device, workload).passes()) {
      if (pass.kernel.own_launch || std::ranges::count(kernels, pass.tuning_key, &KernelTuning::key) > 0)
        continue;
      kernels.push_back(
          {.key = pass.tuning_key,
           .workload = workload.name,
           .standard = target_of(device.info()).cpu ? pass.kernel.cpu_tiling : pass.kernel.gpu_tiling});
    }
  }
  // A stored tiling that has turned bad must be met before time runs out.
  std::stable_partition(kernels.begin(), kernels.end(),
                        [&](const KernelTuning& kernel) { return request.start.contains(kernel.key); });
  return kernels;
}

/// The workloads and bystanders that use a kernel, its own workload first.
std::vector<Track> tracks_of(ocl::Device& device, const TuneRequest& request, const std::string& key) {
  std::vector<Track> tracks;
  for (const std::vector<Workload>* list : {&request.workloads, &request.bystanders}) {
    for (const Workload& workload : *list) {
      if (tracks.size() > kMostBystanders || std::ranges::count(tracks, workload.name, &Track::name) > 0)
        continue;
      try {
        if (Track track(device, workload); track.pass(key)) tracks.push_back(std::move(track));
      } catch (const Error&) {
        // A bystander that does not fit the picture or the device cannot be harmed.
      }
    }
  }
  return tracks;
}

}  // namespace

std::vector<Tiling> neighbours(const Tiling& tiling) {
  // Whether span, rows, group_x and group_y are doubled or halved.
  static constexpr int kMoves[][4]{{0, 1, 0, 0},  {0, -1, 0, 0}, {1, 0, 0, 0},  {-1, 0, 0, 0},
                                   {0, 0, 1, -1}, {0, 0, -1, 1}, {0, 0, 0, -1}, {0, 0, 0, 1},
                                   {0, 0, 1, 0},  {0, 0, -1, 0}, {1, -1, 0, 0}, {-1, 1, 0, 0}};
  const auto moved = [](int value, int direction, int max) {
    return std::clamp(direction > 0 ? 2 * value : direction < 0 ? value / 2 : value, 1, max);
  };
  std::vector<Tiling> result;
  for (const auto& [span, rows, x, y] : kMoves) {
    result.push_back({moved(tiling.span, span, 32), moved(tiling.rows, rows, 256),
                      moved(tiling.group_x, x, 1024), moved(tiling.group_y, y, 1024)});
  }
  return result;
}

std::vector<KernelTuning> tune(ocl::Device& device, const TuneRequest& request) {
  const Stopwatch clock;
  const double budget = request.budget_seconds;
  std::vector<KernelTuning> kernels = kernels_of(device, request);
  for (std::size_t i = 0; i < kernels.size() && (i == 0 || clock.seconds() < budget); ++i) {
    KernelTuning& kernel = kernels[i];
    const double share_end =
        clock.seconds() + (budget - clock.seconds()) / static_cast<double>(kernels.size() - i);
    const auto has_time = [&](int tried) {
      if (request.progress) request.progress(kernel.key, clock.seconds() / budget);
      return clock.seconds() < (tried < kFewestCandidates ? budget : share_end);
    };
    has_time(0);
    std::vector<Track> tracks = tracks_of(device, request, kernel.key);
    if (tracks.front().default_matches_cpu()) {
      Search search(tracks.front(), kernel);
      const auto start = request.start.find(kernel.key);
      search.climb(start == request.start.end() ? std::nullopt : std::optional(start->second), has_time);
      search.confirm(std::span(tracks).subspan(1));
    } else {
      kernel.status = Status::wrong_pixels;
    }
    if (request.finished) request.finished(kernel);
  }
  return kernels;
}

}  // namespace cvocl::tools
