#include "plan/plan.hpp"

#include <algorithm>

#include "ocl/devices.hpp"
#include "plan/layout.hpp"

namespace cvocl {
namespace {

constexpr std::string_view kMapName = "map";

/// Keeps a pass's parameters well inside the 1,024 bytes that every device takes.
constexpr std::size_t kMostPointsInRow = 12;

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
/// kernel otherwise.
class Planner {
 public:
  Planner(const Shape& input, const Target& target)
      : plan_{.target = target, .images = {input}}, shape_(input) {}

  void begin_stage(int stage) { stage_ = stage; }

  void operator()(const PointStep& step) {
    if ((last_pass_open_ ? plan_.passes.back().after : waiting_).size() == kMostPointsInRow) store();
    FusedPoint point{step, shape_, stage_};
    for (const Argument& argument : step.arguments) {
      if (const auto* kept = std::get_if<Argument::Pixel>(&argument.value))
        point.kept_image = kept_.at(kept->image);
    }
    shape_ = step.output;
    if (last_pass_open_) {
      plan_.passes.back().after.push_back(std::move(point));
      plan_.images.back() = shape_;
    } else {
      waiting_.push_back(std::move(point));
    }
  }

  void operator()(const KernelStep& step) {
    Pass pass{.kernel = step, .kernel_input = shape_, .stage = stage_};
    if (step.reads_image) {
      pass.before = waiting_;
      pass.source = plan_.output;
    }
    last_pass_open_ = step.output.has_value();
    if (step.output) {
      waiting_.clear();
      shape_ = *step.output;
      pass.destination = plan_.output = static_cast<int>(plan_.images.size());
      plan_.images.push_back(shape_);
    }
    plan_.passes.push_back(std::move(pass));
  }

  void operator()(const StoreStep& step) {
    store();
    kept_[step.name] = plan_.output;
  }

  void operator()(const KernelsForTarget& step) {
    for (const KernelStep& kernel : step.kernels(plan_.target)) (*this)(kernel);
  }

  /// Makes the current image exist in memory, as it is now.
  void store() {
    if (!waiting_.empty()) (*this)(map_kernel(plan_.images[plan_.output], shape_));
    last_pass_open_ = false;
  }

  Plan finish(const Tuning& tuning) && {
    store();
    for (Pass& pass : plan_.passes) lay_out(pass, plan_.target, tuning);
    return std::move(plan_);
  }

 private:
  Plan plan_;
  Shape shape_;
  int stage_ = 0;
  std::vector<FusedPoint> waiting_;
  bool last_pass_open_ = false;
  std::map<std::string, int> kept_;
};

}  // namespace

Target target_of(const ocl::DeviceInfo& device) {
  return {.cpu = device.type == "cpu",
          .local_memory = device.local_memory,
          .max_group_size = device.max_group_size};
}

Plan make_plan(std::span<const Stage> stages, const Target& target, const PlanOptions& options) {
  Planner planner(stages.front().input, target);
  for (std::size_t index = 0; index < stages.size(); ++index) {
    planner.begin_stage(static_cast<int>(index));
    for (const Step& step : stages[index].steps) std::visit(planner, step);
    if (!options.fuse) planner.store();
  }
  return std::move(planner).finish(options.tuning);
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
