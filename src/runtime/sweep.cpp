#include "runtime/sweep.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "runtime/side_thread.hpp"

namespace cvocl {
namespace {

cv::Range hull_of(std::span<const cv::Range> ranges) {
  cv::Range hull = ranges.empty() ? cv::Range() : ranges.front();
  for (const cv::Range& range : ranges)
    hull = {std::min(hull.start, range.start), std::max(hull.end, range.end)};
  return hull;
}

}  // namespace

Sweep::Sweep(const Graph& graph, std::span<const Section> sections, const Site& site, FrameTime time,
             RowsDone rows_done, std::shared_ptr<Executor> executor)
    : graph_(graph), site_(site), time_(time), rows_done_(std::move(rows_done)) {
  runs_.reserve(sections.size());
  for (const Section& section : sections)
    runs_.emplace_back(graph, section, site, std::exchange(executor, {}));
}

bool Sweep::in_frames() const {
  return std::ranges::all_of(runs_, &SectionRun::maps_memory);
}

void Sweep::open_inputs(const Ports& ports, std::size_t first) {
  for (std::size_t i = first; i < ports.inputs.size(); ++i) {
    const Port& port = ports.inputs[i];
    const Shape& shape = graph_.shapes[graph_.inputs[i].value];
    RowWindow window(shape, false, in_frames(),
                     {.host = port.pixels(), .version = port.version, .staging = port.staging});
    window.extend({0, shape.height}, 0);
    windows_.emplace(graph_.inputs[i].value, std::move(window));
  }
}

std::vector<cv::Range> Sweep::rows_wanted(Value value) const {
  std::vector<cv::Range> wanted;
  for (const SectionRun& run : runs_) {
    for (const SectionRun::Input& input : run.inputs()) {
      if (input.value != value) continue;
      for (const SectionRun::Piece& piece : run.pieces()) wanted.push_back(run.rows_read(input, piece));
    }
  }
  if (std::ranges::count(outlets_, value, &Outlet::value) > 0)
    wanted.emplace_back(0, graph_.shapes[value].height);
  return wanted;
}

int Sweep::first_needed(Value value) const {
  int first = graph_.shapes[value].height;
  for (const SectionRun& run : runs_) {
    for (const SectionRun::Input& input : run.inputs()) {
      if (input.value == value && !run.pieces().empty())
        first = std::min(first, input.is_whole ? 0 : run.pieces().front().first_needed);
    }
  }
  for (const Outlet& outlet : outlets_) {
    if (outlet.value == value) first = std::min(first, outlet.rows_taken);
  }
  return first;
}

bool Sweep::is_read_whole(Value value) const {
  return std::ranges::any_of(runs_, [&](const SectionRun& run) {
    return std::ranges::any_of(run.inputs(),
                               [&](const auto& input) { return input.value == value && input.is_whole; });
  });
}

void Sweep::run_piece(SectionRun& run, Tallies& tallies,
                      const std::function<void(SectionRun&)>& section_done) {
  most_pieces_ = std::max(most_pieces_, static_cast<int>(run.pieces().size()));
  if (rows_done_) rows_done_(first_needed(graph_.inputs.front().value));
  run.run(
      windows_, [this](Value value) { return first_needed(value); }, time_, tallies);
  if (!run.pieces().empty()) return;
  section_done(run);
  run.take_executor();
  for (const SectionRun::Input& input : run.inputs()) {
    if (first_needed(input.value) == graph_.shapes[input.value].height) windows_.at(input.value).release();
  }
}

void Sweep::run_in_memory(Ports& ports, const std::function<void(SectionRun&)>& section_done) {
  open_inputs(ports, 0);
  for (std::size_t i = 0; i < ports.outputs.size(); ++i) {
    Port& port = ports.outputs[i];
    const Value value = graph_.outputs[i].value;
    const Shape& shape = graph_.shapes[value];
    if (port.stays) port.device.release();
    if (!port.on_device()) port.host.create(shape.size(), shape.cv_type());
    windows_.try_emplace(value, shape, false, in_frames(), Port{.host = port.host, .staging = port.staging});
    outlets_.push_back({value});
  }
  ports.tallies.assign(graph_.nodes.size(), {});
  for (SectionRun& run : runs_) {
    for (const Value value : run.outputs())
      windows_.try_emplace(value, graph_.shapes[value], false, in_frames());
    while (!run.pieces().empty()) run_piece(run, ports.tallies, section_done);
  }
  for (std::size_t i = 0; i < ports.outputs.size(); ++i) {
    const Value value = graph_.outputs[i].value;
    const cv::Mat image = windows_.at(value).share({0, graph_.shapes[value].height});
    Port& port = ports.outputs[i];
    port.on_device() ? image.copyTo(port.device) : image.copyTo(port.host);
  }
}

// Each ends where a piece can run, and rows that no piece reads are left out.
std::vector<cv::Rect> Sweep::areas_to_read() const {
  const Value frame = graph_.inputs.front().value;
  std::vector<cv::Range> spans;
  for (const SectionRun& run : runs_) {
    for (const SectionRun::Input& input : run.inputs()) {
      if (input.value == frame && !run.pieces().empty()) spans.push_back(run.columns_read(input));
    }
  }
  if (std::ranges::count(outlets_, frame, &Outlet::value) > 0) spans.emplace_back(0, graph_.input().width);
  const cv::Range columns = hull_of(spans);

  std::vector<cv::Range> wanted = rows_wanted(frame);
  std::ranges::sort(wanted, {}, &cv::Range::end);
  for (std::size_t i = wanted.size(); i > 1; --i)
    wanted[i - 2].start = std::min(wanted[i - 2].start, wanted[i - 1].start);
  const int most_rows = rows_in(site_.limits.streamed_strip(), graph_.input());
  std::vector<cv::Rect> areas;
  int done = 0;
  for (const cv::Range& rows : wanted) {
    for (done = std::max(done, rows.start); done < rows.end; done += areas.back().height)
      areas.emplace_back(columns.start, done, columns.size(), std::min(most_rows, rows.end - done));
  }
  return areas;
}

void Sweep::feed_outlets(std::span<SideThread> threads) {
  for (std::size_t i = 0; i < outlets_.size(); ++i) {
    Outlet& outlet = outlets_[i];
    const RowWindow& window = windows_.at(outlet.value);
    if (window.end() == outlet.rows_taken) continue;
    threads[i].start(
        [sink = outlet.sink, rows = window.share({outlet.rows_taken, window.end()})] { (*sink)(rows); });
    outlet.rows_taken = window.end();
  }
}

void Sweep::run_streamed(Ports& ports, const RowSource& source, std::span<const RowSink> sinks,
                         const std::function<void(SectionRun&)>& section_done) {
  open_inputs(ports, 1);
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    if (sinks[i]) outlets_.push_back({graph_.outputs[i].value, &sinks[i]});
  }
  std::for_each(runs_.rbegin(), runs_.rend(), [&](SectionRun& run) {
    std::vector<cv::Range> wanted;
    for (const Value value : run.outputs()) {
      std::ranges::copy(rows_wanted(value), std::back_inserter(wanted));
      windows_.try_emplace(value, graph_.shapes[value], !is_read_whole(value), in_frames());
    }
    run.keep_only(hull_of(wanted));
  });
  const Value frame = graph_.inputs.front().value;
  RowWindow& input =
      windows_.try_emplace(frame, graph_.input(), !is_read_whole(frame), in_frames()).first->second;
  ports.tallies.clear();
  for (const Node& node : graph_.nodes) ports.tallies.emplace_back(node.stage.measurements.size());

  std::vector<SideThread> encoding(outlets_.size());
  const auto run_what_can = [&] {
    for (;;) {
      feed_outlets(encoding);
      // The last first, so that no window grows further than it must.
      const auto run = std::find_if(runs_.rbegin(), runs_.rend(),
                                    [&](const SectionRun& each) { return each.can_run(windows_); });
      if (run == runs_.rend()) return;
      run_piece(*run, ports.tallies, section_done);
    }
  };
  cv::Mat decoded;
  SideThread decoding;
  for (const cv::Rect& area : areas_to_read()) {
    decoding.start([&source, &decoded, area] { source(area, decoded); });
    run_what_can();
    decoding.finish();
    decoded.copyTo(
        input.extend({area.y, area.br().y}, first_needed(frame)).host.colRange(area.x, area.br().x));
  }
  run_what_can();
  for (SideThread& thread : encoding) thread.finish();
}

}  // namespace cvocl
