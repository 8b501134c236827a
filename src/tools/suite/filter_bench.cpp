#include "tools/suite/filter_bench.hpp"
#include "runtime/surveys.hpp"

#include <algorithm>
#include <deque>
#include <opencv2/imgproc.hpp>

#include "filters/common/avx2.hpp"
#include "graph/chain.hpp"
#include "runtime/backend_choice.hpp"
#include "tools/suite/transfers.hpp"

namespace cvocl::tools {
namespace {

const Effort kEffort{.min_ms = 30, .max_ms = 200, .min_runs = 1};
// A call this slow is timed alone and not in batches, and in one trial for all its figures.
constexpr double kSlowCallMs = 40;
// A call this slow is timed once.
constexpr double kOnceMs = 500;
// The CPU compiles nothing, and beside a call this slow its first use of fresh memory does not count.
constexpr double kNoWarmUpMs = 2000;
// Wider than the reach of any window in NPP's list.
constexpr int kNppBorder = 16;

Timing once(double ms) {
  return summarize({ms});
}

/// Trials that are sampled in turns, each with the place for its timings.
class Contest {
 public:
  using Store = std::function<void(const std::vector<Timing>&)>;

  void add(Trial trial, Store store) {
    trials_.push_back(std::move(trial));
    stores_.push_back(std::move(store));
  }

  void add_batches(Trial trial, PeerResult& peer) {
    add(std::move(trial), [&peer](const std::vector<Timing>& times) {
      peer.time = times[0];
      if (!peer.ran_on_cpu) peer.by_events = times[1];
    });
  }

  void run() const {
    const auto timings = sample_in_turns(trials_, kEffort);
    for (std::size_t i = 0; i < stores_.size(); ++i) stores_[i](timings[i]);
  }

 private:
  std::vector<Trial> trials_;
  std::vector<Store> stores_;
};

/// Keeps the cpu backend's own loops from standing in for OpenCV's.
struct OnlyStockOpenCv {
  OnlyStockOpenCv() { own_loops.allowed = false; }
  ~OnlyStockOpenCv() { own_loops.allowed = true; }
};

void enter_cpu(Contest& contest, FrameRun& run, PeerResult& peer, bool stock = false) {
  run.upload();
  const Trial trial = [&run, stock] {
    std::optional<OnlyStockOpenCv> only_stock;
    if (stock) only_stock.emplace();
    return std::vector{elapsed_ms([&] { run.compute(); })};
  };
  peer.time = once(trial().front());
  if (peer.time.median >= kOnceMs && peer.time.median < kNoWarmUpMs) peer.time = once(trial().front());
  run.download();
  if (peer.time.median < kOnceMs) contest.add(trial, [&peer](const auto& times) { peer.time = times[0]; });
}

void enter_opencl(Contest& contest, FrameRun& run, PeerResult& peer) {
  run.upload();
  peer.ran_on_cpu = std::ranges::count(run.executor->observe(), RanOn::cpu) > 0;
  run.download();

  const Batch compute = opencl_batch([&run] { run.compute(); });
  const Trial round_trip = [&, compute] {
    const double upload = elapsed_ms([&] { run.hand_over(); });
    const double computing = compute(1, Clock::host);
    const double download = elapsed_ms([&] { run.download(); });
    return std::vector{upload + computing + download, upload, download, computing};
  };
  const std::vector<double> first = round_trip();
  peer.is_mapped = run.is_mapped();
  const double call_ms = first.back();
  const Contest::Store store = [&peer, call_ms](const std::vector<Timing>& times) {
    peer.round_trip = {times[0], times[1], times[2]};
    if (call_ms >= kSlowCallMs) peer.time = times[3];
  };
  if (call_ms >= kOnceMs) {
    store({once(first[0]), once(first[1]), once(first[2]), once(call_ms)});
    return;
  }
  contest.add(round_trip, store);
  if (call_ms < kSlowCallMs) contest.add_batches(batch_trial(compute, call_ms), peer);
}

void compare_pixels(const cv::Mat& output, const cv::Mat& reference, PeerResult& peer) {
  peer.difference = measure_difference(output, reference);
  const auto samples = static_cast<double>(reference.total()) * reference.channels();
  peer.mean_difference = cv::norm(output, reference, cv::NORM_L1) / samples / Shape::of(reference).level();
}

void check_npp(const cv::Mat& output, const cv::Mat& reference, const std::string& filter,
               FilterResult& result) {
  const cv::Rect inside(kNppBorder, kNppBorder, output.cols - 2 * kNppBorder, output.rows - 2 * kNppBorder);
  compare_pixels(output(inside), reference(inside), result.npp.value());
  // Other weights or rounding are the same work. Other edges are not: following them is most of Canny's.
  result.npp_is_peer = filter != "canny" || result.npp->difference.value().differing_share == 0;
}

}  // namespace

const std::vector<FilterCase>& standard_cases() {
  static const std::vector<FilterCase> kCases{{"sobel:dx=1:dy=0", 1},
                                              {"blur:size=5", 3},
                                              {"blur:5", 3},
                                              {"median:5", 3},
                                              {"median:9", 1},
                                              {"bilateral:9:50:5", 3},
                                              {"canny:50:150", 1},
                                              {"dilate:15", 1},
                                              {"resize:0.5", 3},
                                              {"gray,blur:size=5,sobel,threshold:60", 3, false},
                                              {"blur:size=5,subtract:@in", 3, false},
                                              {"measure:mean/std", 3, false}};
  return kCases;
}

cv::Mat picture_for(const FilterCase& filter, const cv::Mat& image, cv::Size size) {
  cv::Mat tile = image(cv::Rect({}, image.size()) & cv::Rect({}, size)).clone();
  if (filter.channels) {
    const Shape shape = Shape::of(tile);
    cv::Mat colour(tile.size(), CV_MAKETYPE(tile.depth(), 3));
    const int step = shape.has_colour() ? 1 : 0;
    const int from_to[]{0, 0, step, 1, 2 * step, 2};
    cv::mixChannels(&tile, 1, &colour, 1, from_to, 3);
    colour.convertTo(tile, CV_8U, 1 / shape.level());
    if (filter.channels == 1) cv::cvtColor(tile, tile, cv::COLOR_RGB2GRAY);
  }
  cv::Mat picture;
  cv::copyMakeBorder(tile, picture, 0, size.height - tile.rows, 0, size.width - tile.cols,
                     cv::BORDER_REFLECT);
  return picture;
}

std::optional<double> FilterResult::best_peer_ms(Clock clock) const {
  if (!umat) return std::nullopt;
  return npp && npp_is_peer ? std::min(npp->ms(clock), umat->ms(clock)) : umat->ms(clock);
}

FilterResult measure_filter(const FilterBench& bench, const FilterCase& filter, const cv::Mat& picture) {
  FilterResult result{.filter = filter, .input = Shape::of(picture)};
  SharedGraph graph = graph_to_measure(parse_chain(filter.chain), result.input);
  graph = surveyed_on_cpu(graph, ports_for(*graph, {picture}).inputs);
  std::deque<FrameRun> runs;
  const auto run_on = [&](Backend backend) -> FrameRun& {
    return runs.emplace_back(
        make_frame_run(backend, graph, ports_for(*graph, {picture}), &bench.device, bench.options));
  };

  Contest contest;
  if (graph->runs_on_cpu()) {
    own_loops.used = false;
    enter_cpu(contest, run_on(Backend::cpu), result.cpu.emplace());
    const bool has_own_loops = own_loops.used;
    enter_opencl(contest, run_on(Backend::umat), result.umat.emplace());
    if (has_own_loops) enter_cpu(contest, run_on(Backend::cpu), result.opencv.emplace(), true);
  }
  enter_opencl(contest, run_on(Backend::tuned), result.tuned);
  const cv::Mat reference = result.cpu ? runs.front().result() : cv::Mat();
  const cv::Mat& output = runs.back().result();
  std::deque<PeerResult> copies;
  for (const Batch& copy : device_copies(bench.device, result.input.bytes())) {
    contest.add_batches(batch_trial(copy), copies.emplace_back());
  }
  if (bench.cuda != nullptr && bench.cuda->has_filter(filter.chain, result.input) &&
      std::min(output.cols, output.rows) > 2 * kNppBorder) {
    contest.add_batches(batch_trial(bench.cuda->prepare_filter(filter.chain, picture, output.size())),
                        result.npp.emplace());
    check_npp(bench.cuda->download(reference), reference, graph->wiring->chain.front().filter.name, result);
  }
  contest.run();

  result.copy.time =
      std::ranges::min(copies, {}, [](const PeerResult& copy) { return copy.ms(Clock::host); }).time;
  result.copy.by_events =
      std::ranges::min(copies, {}, [](const PeerResult& copy) { return copy.ms(Clock::events); }).by_events;
  if (result.umat && graph->result_port()) {
    compare_pixels(runs[1].result(), reference, *result.umat);
    compare_pixels(output, reference, result.tuned);
  }
  if (result.umat) {
    result.within_tolerance =
        same_results(*graph, runs.back().ports, runs.front().ports) ||
        check_parity(graph, runs.back().ports, bench.device, bench.options, &runs.front().ports).holds();
  }
  if (bench.keep_pictures) result.pictures = {picture, output, reference};
  return result;
}

}  // namespace cvocl::tools
