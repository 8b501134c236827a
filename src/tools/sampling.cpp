#include "tools/sampling.hpp"

#include <algorithm>

namespace cvocl::tools {
namespace {

// A turn holds many runs of a quick trial. Alternating single runs would time sleeping worker threads and
// cold caches, which hurts the CPU most.
constexpr double kTurnMs = 10;
constexpr int kRunsToJudgeStability = 7;

class Series {
 public:
  Series(const Trial& trial, const Effort& effort) : trial_(trial), effort_(effort) {}

  void take_turn() {
    if (finished_) return;
    const double end_ms = spent_ms_ + kTurnMs;
    if (last_run_ms_ < kTurnMs / 2) {
      const std::vector<double> waking = run();
      if (last_run_ms_ >= kTurnMs / 2) record(waking);
    }
    while (runs_ != effort_.runs && (runs_ == 0 || spent_ms_ < end_ms)) record(run());
    finished_ = effort_.runs ? runs_ == *effort_.runs : is_enough();
  }

  [[nodiscard]] double share_done() const {
    if (finished_) return 1;
    return effort_.runs ? 1.0 * runs_ / *effort_.runs : std::min(spent_ms_ / effort_.max_ms, 0.99);
  }

  [[nodiscard]] bool finished() const { return finished_; }

  [[nodiscard]] std::vector<Timing> timings() const {
    std::vector<Timing> result(samples_.size());
    std::ranges::transform(samples_, result.begin(), summarize);
    return result;
  }

 private:
  std::vector<double> run() {
    std::vector<double> times;
    last_run_ms_ = elapsed_ms([&] { times = trial_(); });
    spent_ms_ += last_run_ms_;
    return times;
  }

  void record(const std::vector<double>& times) {
    samples_.resize(times.size());
    for (std::size_t i = 0; i < times.size(); ++i) samples_[i].push_back(times[i]);
    ++runs_;
  }

  [[nodiscard]] bool is_enough() const {
    if (spent_ms_ >= effort_.max_ms) return runs_ >= effort_.min_runs;
    return spent_ms_ >= effort_.min_ms && runs_ >= kRunsToJudgeStability &&
           summarize(samples_.front()).relative_error() <= effort_.relative_error;
  }

  const Trial& trial_;
  const Effort& effort_;
  std::vector<std::vector<double>> samples_;
  int runs_ = 0;
  double spent_ms_ = 0;
  double last_run_ms_ = 0;
  bool finished_ = false;
};

}  // namespace

std::vector<std::vector<Timing>> sample_in_turns(std::span<const Trial> trials, const Effort& effort,
                                                 const Progress& progress) {
  std::vector<Series> all;
  all.reserve(trials.size());
  for (const Trial& trial : trials) all.emplace_back(trial, effort);
  while (!std::ranges::all_of(all, &Series::finished)) {
    double done = 1;
    for (Series& series : all) {
      series.take_turn();
      done = std::min(done, series.share_done());
    }
    if (progress) progress("timing", done);
  }
  std::vector<std::vector<Timing>> timings(all.size());
  std::ranges::transform(all, timings.begin(), &Series::timings);
  return timings;
}

Timing sample(const std::function<double()>& trial, const Effort& effort) {
  const Trial only = [&] { return std::vector{trial()}; };
  return sample_in_turns({&only, 1}, effort).front().front();
}

}  // namespace cvocl::tools
