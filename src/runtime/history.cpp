#include "runtime/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "graph/projection.hpp"

namespace cvocl {

bool History::is_on_device() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.latest.on_device(); });
}

bool History::has_frames_for(const Wiring::Projection& projection) const {
  return !slots_.empty() && slots_[projection.carried.front()].frames > 0;
}

bool History::lacks_frames_for(const Graph& graph, Value value) const {
  const std::vector<const Node*> path = graph.path_to(value);
  return std::ranges::any_of(graph.wiring->projections, [&](const Wiring::Projection& projection) {
    return projection.value == (path.empty() ? value : path.front()->input) && !has_frames_for(projection);
  });
}

cv::Mat History::projected(const Graph& graph, const Wiring::Projection& projection) const {
  const Shape& shape = graph.shapes[projection.value];
  if (!has_frames_for(projection)) return cv::Mat::zeros(shape.size(), shape.cv_type());
  std::vector<cv::Mat> accumulators;
  accumulators.reserve(projection.carried.size());
  for (const int index : projection.carried) accumulators.push_back(slots_[index].latest.pixels());
  return finish_projection(accumulators, slots_[projection.carried.front()].frames, shape);
}

void History::lend(const Graph& graph, Ports& ports) {
  const Wiring& wiring = *graph.wiring;
  slots_.resize(wiring.carried.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const auto [value, kind, index] = graph.inputs[i];
    if (kind == Graph::Input::Kind::projection)
      ports.inputs[i].host = projected(graph, wiring.projections[index]);
    if (kind != Graph::Input::Kind::carried || frames_ == 0) continue;
    if (slots_[index].shape != graph.shapes[value]) {
      throw UsageError(fmt::format(
          "{}: this page or frame is {} and the one before was {}; bring them to one size and type first",
          place_of(wiring.chain[wiring.carried[index].step]), to_string(graph.shapes[value]),
          to_string(slots_[index].shape)));
    }
    ports.inputs[i] = slots_[index].latest;
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::optional<int> index = graph.outputs[i].carried;
    if (!index || slots_[*index].shape != graph.shapes[graph.outputs[i].value]) continue;
    ports.outputs[i] = std::exchange(slots_[*index].spare, {});
    ports.outputs[i].stays = true;
  }
}

Readings History::read(const Graph& graph, const Tallies& tallies) const {
  Readings readings(graph, tallies);
  if (graph.phase != Phase::after_last) return readings;
  for (const Node& node : graph.nodes) {
    if (lacks_frames_for(graph, node.input)) readings.disregard(node);
  }
  return readings;
}

void History::remember(const Graph& graph, Ports& ports, const Readings& readings) {
  if (graph.phase == Phase::after_last) return;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i].kind == Graph::Input::Kind::carried)
      slots_[graph.inputs[i].index].latest = ports.inputs[i];
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::optional<int> index = graph.outputs[i].carried;
    if (!index) continue;
    Slot& slot = slots_[*index];
    slot.shape = graph.shapes[graph.outputs[i].value];
    slot.spare = std::exchange(ports.outputs[i], {});
    if (!readings.pass(graph.wiring->carried[*index].conditions)) continue;
    std::swap(slot.latest, slot.spare);
    ++slot.frames;
  }
  ++frames_;
}

}  // namespace cvocl
