#include "runtime/section_run.hpp"

#include <algorithm>
#include <climits>

#include "ocl/device.hpp"
#include "ocl/frames.hpp"
#include "ocl/mapping.hpp"

namespace cvocl {

SectionRun::SectionRun(const Graph& graph, const Section& section, const Site& site,
                       std::shared_ptr<Executor> executor)
    : graph_(graph), section_(section), site_(site), executor_(std::move(executor)) {
  const bool in_strips = section.cut == Section::Cut::strips;
  part_ =
      executor_ && section.cut != Section::Cut::bands
          ? executor_->shared_graph()
          : std::make_shared<const Graph>(in_strips ? strip_graph(graph, section)
                                                    : part_of(graph, section.first_node, section.node_count));
  for (const Graph::Input& input : part_->inputs) {
    const bool is_picture = input.kind == Graph::Input::Kind::picture;
    inputs_.push_back(
        {is_picture ? input.index : input.value, is_picture || section.cut == Section::Cut::whole});
  }
  for (const Graph::Output& output : part_->outputs) outputs_.push_back(output.value);
  strips_.resize(outputs_.size());
  if (in_strips) {
    cut_strips();
  } else if (section.cut == Section::Cut::bands) {
    cut_bands();
  } else {
    pieces_.push_back({.out = {0, INT_MAX}});
  }
  int first = INT_MAX;
  std::for_each(pieces_.rbegin(), pieces_.rend(),
                [&](Piece& piece) { piece.first_needed = first = std::min(first, piece.in.start); });
}

bool SectionRun::maps_memory() const {
  return section_.backend == Backend::tuned && ocl::maps_memory(site_.device->info());
}

void SectionRun::cut_strips() {
  const int height = graph_.nodes[section_.first_node].stage.input.height;
  for (int done = 0; done < height; done = pieces_.back().out.end) {
    // All strips have one height, so that one set of buffers serves; the last one starts earlier.
    const int top = std::clamp(done - section_.margin, 0, height - section_.rows);
    const int end = top + section_.rows;
    pieces_.push_back({{top, end}, {done, end == height ? height : end - section_.margin}});
  }
}

void SectionRun::cut_bands() {
  const Stage& stage = graph_.nodes[section_.first_node].stage;
  for (int top = 0; top < stage.output.height; top += section_.rows) {
    const cv::Range rows(top, std::min(top + section_.rows, stage.output.height));
    pieces_.push_back({stage.footprint.band(rows).input_rows, rows});
  }
}

cv::Range SectionRun::rows_read(const Input& input, const Piece& piece) const {
  return input.is_whole ? cv::Range(0, graph_.shapes[input.value].height) : piece.in;
}

cv::Range SectionRun::columns_read(const Input& input) const {
  const cv::Range all(0, graph_.shapes[input.value].width);
  return section_.cut == Section::Cut::bands ? all & part_->nodes.front().stage.footprint.columns : all;
}

void SectionRun::keep_only(cv::Range rows) {
  if (section_.cut != Section::Cut::bands &&
      std::ranges::any_of(part_->nodes, [](const Node& node) { return !node.stage.measurements.empty(); }))
    return;
  std::erase_if(pieces_, [&](const Piece& piece) { return (piece.out & rows).empty(); });
}

bool SectionRun::can_run(const Windows& windows) const {
  return !pieces().empty() && std::ranges::all_of(inputs_, [&](const Input& input) {
    return windows.at(input.value).end() >= rows_read(input, pieces().front()).end;
  });
}

void SectionRun::run(Windows& windows, const std::function<int(Value)>& first_needed, FrameTime time,
                     Tallies& tallies) {
  const Piece& piece = pieces().front();
  const bool in_bands = section_.cut == Section::Cut::bands;
  // Each band has tables of its own, and so an executor. They share their programs.
  if (in_bands) {
    executor_.reset();
    part_ = std::make_shared<const Graph>(band_graph(graph_, section_, piece.out));
  }
  if (!executor_) executor_ = make_executor(section_.backend, part_, site_.device, site_.options);

  ports_ = {};
  for (const Input& input : inputs_)
    ports_.inputs.push_back(windows.at(input.value).port(rows_read(input, piece)));
  Region region;
  if (section_.cut == Section::Cut::strips) {
    const int height = graph_.nodes[section_.first_node].stage.input.height;
    const int top = piece.in.start;
    region = {top, height - section_.rows, piece.out.start - top, piece.out.end - top};
  }
  const bool has_margins = section_.cut == Section::Cut::strips && piece.in != piece.out;
  std::vector<cv::Mat> targets;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const cv::Range rows = piece.out & cv::Range(0, graph_.shapes[outputs_[i]].height);
    Port& port = ports_.outputs.emplace_back(windows.at(outputs_[i]).extend(rows, first_needed(outputs_[i])));
    targets.push_back(port.host);
    if (!has_margins) continue;
    if (strips_[i].empty() && maps_memory())
      strips_[i] = ocl::new_frame(part_->shapes[part_->outputs[i].value]);
    port.host = strips_[i];
  }
  executor_->run(ports_, time, region);
  for (std::size_t i = 0; has_margins && i < outputs_.size(); ++i) {
    strips_[i] = ports_.outputs[i].host;
    strips_[i].rowRange(region.own_top, region.own_end).copyTo(targets[i]);
  }
  add_tallies(tallies);
  if (++next_ == pieces_.size()) strips_.clear();
}

void SectionRun::add_tallies(Tallies& totals) {
  for (int node = 0; node < section_.node_count; ++node) {
    const std::vector<Measurement>& measurements =
        graph_.nodes[section_.first_node + node].stage.measurements;
    std::vector<Tally>& sums = totals[section_.first_node + node];
    if (next_ == 0) sums = std::move(ports_.tallies[node]);
    for (std::size_t k = 0; next_ > 0 && k < measurements.size(); ++k)
      measurements[k].merge(sums[k], ports_.tallies[node][k]);
  }
}

}  // namespace cvocl
