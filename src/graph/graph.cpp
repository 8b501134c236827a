#include "graph/graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "filters/common/crop_stage.hpp"
#include "graph/chance.hpp"
#include "graph/movement.hpp"
#include "graph/planes.hpp"
#include "graph/profiles.hpp"
#include "graph/readings.hpp"

namespace cvocl {
namespace {

/// Keeps the bytes of a row, padding included, far inside an int.
constexpr int kLongestBoundSide = 10'000'000;

std::vector<Value> values_read_by(const Wiring::Node& node) {
  std::vector values{node.input};
  for (const auto& operand : node.operands) values.push_back(operand.second);
  return values;
}

/// None for a name or hex digits, which mean one colour on any scale.
std::optional<std::vector<double>> levels_of_colour(const std::string& text) {
  const bool is_hex = (text.size() == 6 || text.size() == 8) && text.find_first_of("./") == std::string::npos;
  return is_hex ? std::nullopt : parse_numbers(text);
}

/// Brings intensities from the file's scale to 0..255. `in` holds the file's samples, perhaps rescaled.
void convert_units(Link& link, const Shape& in, double white) {
  link.args.white = white;
  // A level must not fall short of a sample that rescaling has rounded up.
  const double rounding = white == in.white() || in.depth == Depth::f32 ? 0 : 0.5 / in.level();
  for (Param param : link.filter.params) {
    if (!param.is_intensity || !link.args.has(param.name)) continue;
    const bool is_colour = param.kind == Param::Kind::text;
    if (is_colour) {
      const std::optional<std::vector<double>> levels = levels_of_colour(link.args.text(param.name));
      if (!levels) continue;
      param = Param::real(param.name, 0, 255, {});
      param.count = static_cast<int>(levels->size());
    }
    // Floats are often counts, far above white.
    const double reach = in.depth == Depth::f32 && !is_colour ? 65535 : 1;
    param.min = param.min * white / 255 * (param.min < 0 ? reach : 1);
    param.max = param.max * white / 255 * reach;
    param.check(link.args.text(param.name));
    std::vector<double> values = parse_numbers(link.args.text(param.name)).value();
    for (double& value : values) value = value * 255 / white + (value == 0 || is_colour ? 0 : rounding);
    link.args.given[param.name] = fmt::format("{}", fmt::join(values, "/"));
  }
}

void check_labels(const Node& node, std::span<const Shape> shapes) {
  const auto is_labels = [&](Value value) { return shapes[value].depth == Depth::i32; };
  if (node.link.filter.takes_labels || std::ranges::none_of(values_read_by(node), is_labels)) return;
  throw UsageError(
      "it cannot take labels, which are IDs and not brightness; turn them into a mask with threshold, into a "
      "picture with colormap, or into plain numbers with depth:16 or depth:float");
}

/// For a step that refuses a size which is only a guess: what it would make of an image that fits. None where
/// no smaller image would help.
std::optional<cv::Size> size_if_it_fits(const Node& node, std::vector<Shape> shapes) try {
  if (!node.operands.empty()) return shapes[node.input].size();
  shapes[node.input] = shapes[node.input].with_size({1, 1});
  return bind_again(node, shapes).output.size();
} catch (const UsageError&) {
  return std::nullopt;
}

/// What a node's result stands for, given what its input does.
Signal signal_after(const Node& node) {
  const Link& link = node.link;
  Signal signal = link.filter.signal_after ? link.filter.signal_after(link.args) : link.args.signal;
  if (link.args.profile) signal.primaries = signal.transfer = Signal::unstated;
  if (signal.field_order == FieldOrder::progressive) return signal;
  const cv::Matx23d moves = node.stage.moves.value_or(cv::Matx23d());
  const double first_row = moves(1, 2) + std::min(moves(1, 1), 0.0);
  signal.has_mixed_fields |= moves(1, 0) != 0 || std::abs(moves(1, 1)) != 1 || std::fmod(first_row, 1) != 0;
  if (std::fmod(first_row, 2) != 0) {
    signal.field_order =
        signal.field_order == FieldOrder::top_first ? FieldOrder::bottom_first : FieldOrder::top_first;
  }
  return signal;
}

/// Gives every value a shape. That of feedback depends on itself, so it is guessed until it stays.
class Binder {
 public:
  Binder(const Wiring& wiring, const Shape& frame, std::span<const Shape> pictures, const FrameFacts& facts)
      : wiring_(wiring), facts_(facts), known_(wiring.is_projected.size()) {
    known_[0] = frame;
    for (std::size_t i = 0; i < wiring.pictures.size(); ++i) {
      if (i >= pictures.size()) {
        throw UsageError(
            fmt::format("this command takes no further picture such as {}; name a branch, as in @in",
                        wiring.pictures[i].name.text()));
      }
      known_[wiring.pictures[i].value] = pictures[i];
    }
    for (const std::optional<Shape>& shape : known_) {
      if (!shape || std::max(shape->width, shape->height) <= kLongestBoundSide) continue;
      throw UsageError(fmt::format("the image is {}x{} and the limit is {} pixels a side; filter it in parts",
                                   shape->width, shape->height, kLongestBoundSide));
    }
  }

  void bind_into(Graph& graph) {
    // Each round settles at least one link of a chain of feedback, and gray may still turn to colour.
    for (std::size_t round = 0;; ++round) {
      bind_nodes(graph);
      const Wiring::Carried* unsettled = nullptr;
      for (const Wiring::Carried& carried : wiring_.carried) {
        known_[carried.value] = graph.shapes[carried.of];
        if (graph.shapes[carried.value] != graph.shapes[carried.of]) unsettled = &carried;
      }
      if (unsettled == nullptr) return;
      if (round > wiring_.carried.size() + 2) {
        throw UsageError(fmt::format(
            "{}: the image that is fed back changes from {} to {} in one frame; give it a fixed size",
            place_of(wiring_.chain[unsettled->step]), to_string(graph.shapes[unsettled->value]),
            to_string(graph.shapes[unsettled->of])));
      }
    }
  }

 private:
  /// Gives a node what chance, its survey or the size of a tile decide.
  void settle_arguments(Node& node, Graph& graph) const {
    if (wiring_.is_random && is_random(node.link)) node.link = drawn(node.link, wiring_.chain, facts_.seed);
    if (const auto& part = facts_.tile_part;
        part && part->tiling && wiring_.tilings[*part->tiling].node == node.origin)
      node.link.args.surveyed = {1.0 * part->size.width, 1.0 * part->size.height};
    if (!node.survey) return;
    if (graph.shapes[node.input].order == ChannelOrder::independent)
      throw UsageError("it looks at a picture, and independent channels are none; use Channels::bgr or rgb");
    const auto found = facts_.surveyed.find(*node.survey);
    graph.nodes[*node.survey].is_awaited = found == facts_.surveyed.end();
    if (found != facts_.surveyed.end()) node.link.args.surveyed = found->second;
  }

  /// The input file's, but what is measured in another file is on that one's scale.
  [[nodiscard]] double white_for(const Node& node, const Graph& graph) const {
    for (const auto& [name, value] : node.operands) {
      if (node.link.filter.role == Filter::Role::measure &&
          std::ranges::count(wiring_.pictures, value, &Wiring::Picture::value) > 0)
        return graph.shapes[value].white();
    }
    return facts_.file_white.value_or(graph.shapes[wiring_.in].white());
  }

  void bind_nodes(Graph& graph) const {
    graph.nodes.clear();
    graph.shapes.clear();
    for (const std::optional<Shape>& shape : known_) graph.shapes.push_back(shape.value_or(Shape()));
    graph.signals.assign(known_.size(), facts_.signal);
    for (const Wiring::Picture& picture : wiring_.pictures) graph.signals[picture.value] = {};
    const auto settle = [&] {
      for (const Wiring::Carried& carried : wiring_.carried) {
        if (!known_[carried.value]) graph.shapes[carried.value] = graph.shapes[carried.like];
      }
      for (const Wiring::Projection& projection : wiring_.projections) {
        graph.shapes[projection.value] = graph.shapes[projection.of];
        graph.signals[projection.value] = graph.signals[projection.of];
      }
    };
    for (const Wiring::Node& wired : wiring_.nodes) {
      settle();
      Node node{wired, {}, static_cast<int>(graph.nodes.size())};
      node.link.args.signal = graph.signals[node.input];
      node.link.args.follows_a_frame = graph.phase == Phase::later_frames;
      try {
        const Shape& in = graph.shapes[wiring_.in];
        settle_arguments(node, graph);
        if (wiring_.options.raw_units && node.link.step) convert_units(node.link, in, white_for(node, graph));
        settle_colour_space(wiring_, node.link, node.input);
        if (node.link.filter.reads_profile && keeps_profile(graph, node.input))
          node.link.args.profile = facts_.profile;
        check_labels(node, graph.shapes);
        const bool in_planes = graph.shapes[node.input].order == ChannelOrder::independent;
        node.stage = in_planes ? outline_of_planes(node, graph.shapes) : bind_again(node, graph.shapes);
      } catch (const UsageError& error) {
        const std::optional<cv::Size> size =
            graph.awaited_survey() ? size_if_it_fits(node, graph.shapes) : std::nullopt;
        if (!size) throw UsageError(fmt::format("{}: {}", place_of(node.link), error.what()));
        node.link.filter.bind = [size](const Args&, const Shape& input) {
          return crop_stage(input, {{}, *size});
        };
        node.stage = bind_again(node, graph.shapes);
      }
      graph.shapes[node.output] = node.stage.output;
      // The facts are those of `in`, whatever steps make that.
      if (node.output > wiring_.in && node.output != node.input)
        graph.signals[node.output] = signal_after(node);
      graph.nodes.push_back(std::move(node));
    }
    settle();
  }

  const Wiring& wiring_;
  const FrameFacts& facts_;
  std::vector<std::optional<Shape>> known_;
};

/// On the first frame, the frame before is that frame.
void replace_earlier_frame(Graph& graph, Value& value) {
  for (const Wiring::Carried& carried : graph.wiring->carried) {
    if (graph.phase == Phase::first_frame && !carried.initial && value == carried.value) value = carried.of;
  }
}

bool is_made_in(const Graph& graph, Value value) {
  return graph.has_turn(graph.wiring->is_projected[value], graph.wiring->tiling_of[value]);
}

void list_outputs(Graph& graph) {
  const Wiring& wiring = *graph.wiring;
  for (int i = 0; i < std::ssize(wiring.outputs); ++i) {
    const Value value = wiring.outputs[i].value;
    if (!is_made_in(graph, value)) continue;
    const auto same = std::ranges::find(graph.outputs, value, &Graph::Output::value);
    (same != graph.outputs.end() ? *same : graph.outputs.emplace_back(Graph::Output{value}))
        .results.push_back(i);
  }
  for (int i = 0; is_made_in(graph, 0) && i < std::ssize(wiring.carried); ++i)
    graph.outputs.push_back({wiring.carried[i].of, {}, i});
  for (int i = 0; graph.facts.tile_part && i < std::ssize(wiring.tilings); ++i) {
    const Value whole = wiring.nodes[wiring.tilings[i].node].input;
    if (is_made_in(graph, whole)) graph.outputs.push_back({.value = whole, .tiling = i});
  }
  for (Graph::Output& output : graph.outputs) replace_earlier_frame(graph, output.value);
}

/// Drops the nodes that nothing needs, and lists the inputs of the rest.
void prune(Graph& graph) {
  const Wiring& wiring = *graph.wiring;
  const std::optional<int> tiling = graph.facts.tile_part.value_or(TilePart()).tiling;
  // A tile arrives as a frame does.
  const Value first = tiling ? wiring.nodes[wiring.tilings[*tiling].node].output : 0;
  std::set<Value> needed;
  for (const Graph::Output& output : graph.outputs) needed.insert(output.value);
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool makes = node->output != node->input && node->output != first && needed.contains(node->output);
    if (!makes && !(node->measures && is_made_in(graph, node->input))) continue;
    replace_earlier_frame(graph, node->input);
    replace_earlier_frame(graph, node->output);
    for (auto& operand : node->operands) replace_earlier_frame(graph, operand.second);
    for (const Value value : values_read_by(*node)) needed.insert(value);
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);

  using enum Graph::Input::Kind;
  const auto add_inputs = [&](const auto& list, Graph::Input::Kind kind) {
    for (int i = 0; i < std::ssize(list); ++i) {
      if (needed.contains(list[i].value)) graph.inputs.push_back({list[i].value, kind, i});
    }
  };
  if (graph.phase != Phase::after_last) graph.inputs.push_back({first, frame});
  add_inputs(wiring.projections, projection);
  add_inputs(wiring.carried, carried);
  add_inputs(wiring.pictures, picture);
}

}  // namespace

bool FrameFacts::operator==(const FrameFacts& other) const {
  const bool same_profile = profile && other.profile ? *profile == *other.profile : profile == other.profile;
  return same_profile && file_white == other.file_white && seed == other.seed && surveyed == other.surveyed &&
         tile_part == other.tile_part && signal == other.signal;
}

const Shape& Graph::result() const {
  return shapes[wiring->outputs.empty() ? wiring->in : wiring->outputs.back().value];
}

std::optional<std::size_t> Graph::result_port() const {
  for (std::size_t port = 0; port < outputs.size(); ++port) {
    if (std::ranges::count(outputs[port].results, std::ssize(wiring->outputs) - 1) > 0) return port;
  }
  return std::nullopt;
}

std::vector<Shape> Graph::picture_shapes() const {
  std::vector<Shape> pictures;
  pictures.reserve(wiring->pictures.size());
  for (const Wiring::Picture& picture : wiring->pictures) pictures.push_back(shapes[picture.value]);
  return pictures;
}

bool Graph::has_turn(bool is_projected, std::optional<int> tiling) const {
  if (facts.tile_part && (tiling || facts.tile_part->tiling)) return tiling == facts.tile_part->tiling;
  return is_projected == (phase == Phase::after_last);
}

std::optional<int> Graph::awaited_survey() const {
  const auto found = std::ranges::find(nodes, true, &Node::is_awaited);
  return found == nodes.end() ? std::nullopt : std::optional(static_cast<int>(found - nodes.begin()));
}

bool Graph::runs_on_cpu() const {
  return std::ranges::all_of(nodes, [](const Node& node) { return bool(node.stage.opencv); });
}

std::vector<const Node*> Graph::path_to(Value value) const {
  std::vector<const Node*> path;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    const Node& node = nodes[i];
    if (node.output != value || node.input == value) continue;
    path.insert(path.begin(), &node);
    value = node.input;
  }
  return path;
}

Graph bind_graph(std::shared_ptr<const Wiring> wiring, const Shape& frame, std::span<const Shape> pictures,
                 Phase phase, const FrameFacts& facts) {
  Graph graph{.wiring = std::move(wiring), .phase = phase, .facts = facts};
  Binder(*graph.wiring, frame, pictures, facts).bind_into(graph);
  if (!graph.awaited_survey()) check_conditions(graph);
  list_outputs(graph);
  prune(graph);
  if (frame.order == ChannelOrder::independent) split_into_planes(graph);
  return graph;
}

std::optional<cv::Matx23d> moves_to(const Graph& graph, Value value, cv::Point tile_corner) {
  const Wiring& wiring = *graph.wiring;
  // The graph for a tile or a projection lacks the steps before that.
  Graph whole{.wiring = graph.wiring};
  const bool is_part = wiring.tiling_of[value] || wiring.is_projected[value];
  if (is_part) Binder(wiring, graph.shapes[0], graph.picture_shapes(), graph.facts).bind_into(whole);
  const std::vector<Node>& nodes = is_part ? whole.nodes : graph.nodes;
  cv::Matx23d moves(1, 0, 0, 0, 1, 0);
  for (auto node = nodes.rbegin(); node != nodes.rend() && value != wiring.in; ++node) {
    const auto projection = std::ranges::find(wiring.projections, value, &Wiring::Projection::value);
    if (projection != wiring.projections.end()) value = projection->of;
    if (node->output != value || node->input == value) continue;
    const Stage& stage = node->stage;
    const bool stays = stage.moves == cv::Matx23d::eye();
    // A user's kernel does not say how it comes to another size.
    if (!stage.moves || (stays && !stage.opencv && stage.output.size() != stage.input.size()))
      return std::nullopt;
    const cv::Matx23d& m = *stage.moves;
    const cv::Point corner = node->link.filter.role == Filter::Role::tile ? tile_corner : cv::Point();
    moves = moves *
            cv::Matx33d(m(0, 0), m(0, 1), m(0, 2) - corner.x, m(1, 0), m(1, 1), m(1, 2) - corner.y, 0, 0, 1);
    value = node->input;
  }
  // A further picture of the input's size is taken to lie over it, as a mask does.
  if (graph.shapes[value].size() != graph.shapes[wiring.in].size()) return std::nullopt;
  return moves;
}

Graph bind_chain(const ParsedChain& chain, const Shape& frame, std::span<const Shape> pictures) {
  return bind_graph(std::make_shared<const Wiring>(wire(chain)), frame, pictures);
}

Stage bind_again(const Node& node, std::span<const Shape> shapes, bool operands_in_strips) {
  Args args = node.link.args;
  args.operands_in_strips = operands_in_strips;
  for (const auto& [name, value] : node.operands) args.images[name] = shapes[value];
  Stage stage = node.link.filter.bind(args, shapes[node.input]);
  stage.name = node.link.filter.name;
  stage.input = shapes[node.input];
  if (!node.measures && !operands_in_strips) stage.measurements.clear();
  return stage;
}

Graph part_of(const Graph& graph, int first_node, int node_count) {
  Graph part{.wiring = graph.wiring, .shapes = graph.shapes, .phase = graph.phase, .signals = graph.signals};
  const auto first = graph.nodes.begin() + first_node;
  part.nodes.assign(first, first + node_count);
  for (Node& node : part.nodes) node.is_awaited = false;
  std::set<Value> later;
  for (const Graph::Output& output : graph.outputs) later.insert(output.value);
  for (auto node = first + node_count; node != graph.nodes.end(); ++node) {
    for (const Value value : values_read_by(*node)) later.insert(value);
  }
  std::set<Value> here;
  for (const Node& node : part.nodes) {
    for (const Value value : values_read_by(node)) {
      if (here.insert(value).second) part.inputs.push_back({value});
    }
    if (here.insert(node.output).second && later.contains(node.output)) part.outputs.push_back({node.output});
  }
  return part;
}

}  // namespace cvocl
