#include "plan/plan.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "ocl/devices.hpp"
#include "plan/layout.hpp"

namespace cvocl {
namespace {

constexpr std::string_view kMapName = "map";

/// Longer rows take long to compile.
constexpr std::size_t kMostPointsInRow = 12;

/// The bytes of a kernel's parameters, each of which is aligned to its size.
class ParameterBytes {
 public:
  ParameterBytes& add(const std::vector<Argument>& arguments) {
    for (const Argument& argument : arguments) {
      const auto* bytes = std::get_if<Argument::Bytes>(&argument.value);
      // Any other is a pointer, and perhaps a pitch.
      const int room = bytes != nullptr ? static_cast<int>(std::bit_ceil(bytes->size())) : 16;
      end_ = round_up(end_, room) + room;
    }
    return *this;
  }
  ParameterBytes& add(const std::vector<FusedPoint>& points) {
    for (const FusedPoint& point : points) add(point.step.arguments);
    return *this;
  }
  /// OpenCL promises no more.
  [[nodiscard]] bool fit() const { return end_ <= 1024; }

 private:
  /// FIXED_PARAMS of kernels/lib/base.cl come first.
  int end_ = 80;
};

/// The kernel for points with no stencil to join.
KernelStep map_kernel(const Shape& source, const Shape& output) {
  // Three 16-byte stores to a work-item leave gaps between neighbours: 20 us for 4K RGB on an H200,
  // against 14.
  const int span = (output.channels == 3 ? 8 : 16) / std::max(source.sample_bytes(), output.sample_bytes());
  return {.name = std::string(kMapName),
          .sources = {kernel_file("map.cl")},
          .output = output,
          .gpu_tiling = {span, 1, 32, 4},
          .cpu_tiling = {4, 1, 64, 8}};
}

/// Takes steps in order. A point joins the pass that wrote its input if it can, and waits for the next
/// kernel otherwise. A value gets memory only where more than the next step needs it.
class Planner {
 public:
  Planner(const Graph& graph, const Target& target)
      : graph_(graph), plan_{.target = target, .input_count = static_cast<int>(graph.inputs.size())} {
    for (const Graph::Input& input : graph.inputs) {
      stored_[input.value] = static_cast<int>(plan_.images.size());
      plan_.images.push_back(graph.shapes[input.value]);
    }
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      last_reader_[graph.nodes[index].input] = index;
      for (const auto& operand : graph.nodes[index].operands) in_memory_.insert(operand.second);
    }
    for (const Graph::Output& output : graph.outputs) in_memory_.insert(output.value);
  }

  Plan plan(const PlanOptions& options) && {
    for (node_ = 0; node_ < std::ssize(graph_.nodes); ++node_) {
      add_node(graph_.nodes[node_]);
      if (!options.fuse || in_memory_.contains(*value_)) store_value();
    }
    for (const Graph::Output& output : graph_.outputs) plan_.outputs.push_back(stored_.at(output.value));
    for (Pass& pass : plan_.passes) lay_out(pass, plan_.target, options.tuning);
    return std::move(plan_);
  }

  void operator()(const PointStep& step) {
    if (!has_room_for(step)) store();
    FusedPoint point{step, current_.shape, node_, named_};
    current_.shape = step.output;
    if (last_pass_open_) {
      plan_.passes.back().after.push_back(std::move(point));
      plan_.images.back() = current_.shape;
    } else {
      current_.waiting.push_back(std::move(point));
    }
  }

  void operator()(const KernelStep& step) {
    if (step.reads_image && !current_.waiting.empty() &&
        !ParameterBytes().add(step.arguments).add(current_.waiting).fit())
      store();
    add_pass(step);
  }

  void operator()(const StoreStep& step) {
    store();
    named_[step.name] = current_.image;
  }

  void operator()(const KernelsForTarget& step) {
    for (const KernelStep& kernel : step.kernels(plan_.target)) (*this)(kernel);
  }

 private:
  /// An image in memory, and the points that are still to be applied to it.
  struct Current {
    int image = 0;
    Shape shape;
    std::vector<FusedPoint> waiting;
  };

  [[nodiscard]] bool has_room_for(const PointStep& step) const {
    ParameterBytes bytes;
    if (last_pass_open_) bytes.add(plan_.passes.back().kernel.arguments).add(plan_.passes.back().before);
    const std::vector<FusedPoint>& row = last_pass_open_ ? plan_.passes.back().after : current_.waiting;
    return row.size() < kMostPointsInRow && bytes.add(row).add(step.arguments).fit();
  }

  void add_pass(const KernelStep& step) {
    Pass pass{.kernel = step, .kernel_input = current_.shape, .node = node_, .images = named_};
    if (step.reads_image) {
      pass.before = current_.waiting;
      pass.source = current_.image;
    }
    last_pass_open_ = step.output.has_value();
    if (step.output) {
      current_ = {static_cast<int>(plan_.images.size()), *step.output};
      pass.destination = current_.image;
      plan_.images.push_back(current_.shape);
    }
    plan_.passes.push_back(std::move(pass));
  }

  void add_node(const Node& node) {
    const bool measures_only = node.output == node.input;
    const bool moves_on = value_ != node.input || !measures_only;
    if (value_ && moves_on && last_reader_[*value_] > node_) store_value();
    if (value_ != node.input) {
      current_ = {stored_.at(node.input), graph_.shapes[node.input]};
      last_pass_open_ = false;
    }
    named_.clear();
    for (const auto& [name, value] : node.operands) named_[name] = stored_.at(value);
    // A measure's own points and kernels must leave the image as it is.
    const std::optional<Current> before = measures_only ? std::optional(current_) : std::nullopt;
    last_pass_open_ &= !measures_only;
    for (const Step& step : node.stage.steps) std::visit(*this, step);
    if (before) {
      current_ = *before;
      last_pass_open_ = false;
    }
    value_ = node.output;
  }

  /// Makes the current image exist in memory, as it is now.
  void store() {
    if (!current_.waiting.empty()) add_pass(map_kernel(plan_.images[current_.image], current_.shape));
    last_pass_open_ = false;
  }

  void store_value() {
    store();
    stored_[*value_] = current_.image;
  }

  const Graph& graph_;
  Plan plan_;
  std::map<Value, int> last_reader_;
  std::set<Value> in_memory_;
  std::map<Value, int> stored_;

  int node_ = 0;
  std::optional<Value> value_;
  Current current_;
  bool last_pass_open_ = false;
  NamedImages named_;
};

}  // namespace

Target target_of(const ocl::DeviceInfo& device) {
  // Mesa's llvmpipe imitates a GPU, with a lane for each work-item. Some versions also end a work-item's
  // loops after 65,535 turns in all, which the few busy work-items of a CPU's kernels pass.
  const bool cpu = device.type == "cpu" && !device.name.starts_with("llvmpipe");
  return {.cpu = cpu,
          .local_memory = device.local_memory,
          .max_group_size = device.max_group_size,
          .by_lines = cpu && device.vector_bytes >= 16,
          .cores = std::max(1, static_cast<int>(device.compute_units))};
}

Plan make_plan(const Graph& graph, const Target& target, const PlanOptions& options) {
  return Planner(graph, target).plan(options);
}

std::string to_string(const Pass& pass) {
  std::string text;
  const auto add = [&](const std::string& name) { text += (text.empty() ? "" : " + ") + name; };
  for (const FusedPoint& point : pass.before) add(point.step.name);
  if (pass.kernel.name != kMapName) add(pass.kernel.name);
  for (const FusedPoint& point : pass.after) add(point.step.name);
  return text;
}

}  // namespace cvocl
