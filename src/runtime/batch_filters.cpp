#include "runtime/batch_filters.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <tuple>

#include "core/growing_result.hpp"
#include "core/lru_cache.hpp"
#include "core/padding.hpp"
#include "plan/codegen.hpp"
#include "plan/preparation.hpp"
#include "runtime/pass_fitting.hpp"

namespace cvocl {
namespace {

template <class T>
void put_at(unsigned char* description, std::size_t place, const T& value) {
  std::memcpy(description + place, &value, sizeof value);
}

/// Images of other sizes or draws have plans of their own, but mostly the same programs.
ocl::SharedProgramText batch_program(const Plan& plan, const Pass& pass) {
  thread_local LruCache<std::size_t, ocl::SharedProgramText> programs(64);
  return programs.share(program_key(plan, pass), [&] {
    return std::make_shared<const ocl::ProgramText>(generate_source(plan, pass, Serves::batch),
                                                    build_options(plan, pass));
  });
}

}  // namespace

std::shared_ptr<const BatchPlan> BatchPlan::make(SharedGraph graph, const Target& target,
                                                 const PlanOptions& options, ocl::ProgramTrials& trials) {
  Plan plan = make_plan(*graph, target, options);
  // With no filter between them, the encoder reads what the decoder wrote.
  if (plan.input_count == 1 && std::ranges::all_of(graph->nodes, [](const Node& node) {
        return node.stage.is_identity && node.stage.measurements.empty();
      })) {
    plan.passes.clear();
    std::ranges::fill(plan.outputs, 0);
  }
  if (std::ranges::any_of(plan.passes, [](const Pass& pass) { return bool(pass.kernel.own_launch); }))
    return nullptr;
  for (const Node& node : graph->nodes) {
    if (std::ranges::any_of(node.stage.measurements, GrowingResult::of)) return nullptr;
  }
  auto made = std::make_shared<BatchPlan>();
  made->graph_ = std::move(graph);
  made->buffers_ = plan_buffers(plan);
  made->is_zeroed_.resize(made->buffers_.bytes.size());
  made->outputs_ = plan.outputs;
  made->needs_own_grid_ = target.cpu;
  for (Pass& pass : plan.passes) {
    fit_pass(pass, target, options.tuning, [&] {
      ocl::SharedProgramText program = batch_program(plan, pass);
      trials.require_fit(*program);
      made->add_pass(plan, pass, std::move(program));
    });
  }
  made->bytes_ = made->tables_.size();
  for (const std::size_t bytes : made->buffers_.bytes) made->bytes_ += bytes + ocl::Trip::kAlignment;
  return made;
}

void BatchPlan::add_pass(const Plan& plan, const Pass& pass, ocl::SharedProgramText program) {
  const std::vector<Parameter> parameters = parameters_of(pass);
  const DescriptionLayout layout = description_layout(parameters);
  PreparedPass& prepared = passes_.emplace_back();
  prepared.program = std::move(program);
  prepared.group = {pass.tiling.group_x, pass.tiling.group_y};
  prepared.groups = groups_of(pass);
  prepared.inputs = prepared_inputs(plan, pass);
  prepared.description.resize(layout.bytes);
  unsigned char* description = prepared.description.data();
  put_at(description, 0,
         DescriptionHead{.region = {.groups = prepared.groups},
                         .input = pass.kernel_input.size(),
                         .output = pass.kernel.output.value_or(pass.kernel_input).size()});
  const auto put_image = [&](std::size_t place, std::optional<int> image) {
    if (!image) return;
    prepared.buffers.emplace_back(place, buffers_.of_image[*image]);
    put_at(description, place + sizeof(ocl::Offset), static_cast<unsigned>(row_pitch(plan.images[*image])));
  };
  put_image(offsetof(DescriptionHead, source), pass.source);
  put_image(offsetof(DescriptionHead, destination), pass.destination);

  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::size_t place = layout.places[i];
    const auto& value = parameters[i].argument->value;
    if (const auto* bytes = std::get_if<Argument::Bytes>(&value)) {
      std::ranges::copy(*bytes, description + place);
    } else if (const auto* table = std::get_if<Argument::Table>(&value)) {
      const int start = round_up(static_cast<int>(tables_.size()), ocl::Trip::kAlignment);
      tables_.resize(start + table->values.total() * table->values.elemSize());
      table->values.copyTo(cv::Mat(table->values.size(), table->values.type(), tables_.data() + start));
      put_at(description, place, start);
      prepared.tables.push_back(place);
    } else if (const auto* scratch = std::get_if<Argument::Scratch>(&value)) {
      const std::size_t buffer = buffers_.of_scratch.at({parameters[i].node, scratch->slot});
      if (scratch->zeroed) is_zeroed_[buffer] = true;
      prepared.buffers.emplace_back(place, buffer);
    } else {
      put_image(place, parameters[i].image);
    }
  }
}

BatchFilters::BatchFilters(ocl::Trip& trip, std::vector<Item> items)
    : trip_(trip), items_(std::move(items)), measurements_(items_.size()) {
  place_buffers();
  std::map<const BatchPlan*, ocl::Offset> tables;
  std::size_t most_passes = 0;
  for (const Item& item : items_) {
    most_passes = std::max(most_passes, item.plan->passes_.size());
    if (!tables.contains(item.plan)) tables[item.plan] = trip_.send_copy<unsigned char>(item.plan->tables_);
  }
  for (std::size_t index = 0; index < most_passes; ++index) launch_pass(index, tables);

  for (std::size_t item = 0; item < items_.size(); ++item) {
    const BatchPlan& plan = *items_[item].plan;
    for (int node = 0; node < std::ssize(plan.graph().nodes); ++node) {
      for (const Measurement& measurement : plan.graph().nodes[node].stage.measurements) {
        if (measurement.bytes == 0) continue;
        const std::size_t buffer = plan.buffers_.of_scratch.at({node, measurement.slot});
        measurements_[item].push_back(trip_.fetch(buffers_[item][buffer], measurement.bytes));
      }
    }
  }
}

void BatchFilters::place_buffers() {
  // The inputs have the first buffers, each to itself.
  for (const Item& item : items_) buffers_.emplace_back(item.inputs).resize(item.plan->is_zeroed_.size());
  for (const bool zeroed : {true, false}) {
    for (std::size_t item = 0; item < items_.size(); ++item) {
      const BatchPlan& plan = *items_[item].plan;
      for (std::size_t buffer = items_[item].inputs.size(); buffer < plan.is_zeroed_.size(); ++buffer) {
        const std::size_t bytes = plan.buffers_.bytes[buffer];
        if (plan.is_zeroed_[buffer] == zeroed)
          buffers_[item][buffer] = zeroed ? trip_.reserve_zeros(bytes) : trip_.reserve(bytes);
      }
    }
  }
}

void BatchFilters::launch_pass(std::size_t index, const std::map<const BatchPlan*, ocl::Offset>& tables) {
  // Each image gets the grid of the largest in its launch, so those must be alike.
  std::map<std::tuple<std::size_t, int, int>, std::vector<std::size_t>> launches;
  std::map<std::pair<const BatchPlan*, std::vector<ocl::Offset>>, std::size_t> preparers;
  for (std::size_t item = 0; item < items_.size(); ++item) {
    if (index >= items_[item].plan->passes_.size()) continue;
    const BatchPlan::PreparedPass& pass = items_[item].plan->passes_[index];
    if (!pass.inputs.empty()) {
      // Images with the same plan and logo share what the first of them makes of it.
      std::vector<ocl::Offset> inputs(pass.inputs.size());
      std::ranges::transform(pass.inputs, inputs.begin(), [&](int input) { return buffers_[item][input]; });
      const std::size_t first = preparers.try_emplace({items_[item].plan, inputs}, item).first->second;
      for (const auto& [place, buffer] : pass.buffers) buffers_[item][buffer] = buffers_[first][buffer];
      if (first != item) continue;
    }
    const auto scale = [&](unsigned groups) {
      return static_cast<int>(items_[item].plan->needs_own_grid_ ? groups : std::bit_width(groups) / 2);
    };
    launches[{pass.program->hash, scale(pass.groups.width), scale(pass.groups.height)}].push_back(item);
  }
  for (const auto& [kind, members] : launches) {
    const BatchPlan::PreparedPass& first = items_[members.front()].plan->passes_[index];
    const ocl::Trip::Sent list = trip_.send(members.size() * first.description.size());
    unsigned char* description = list.bytes;
    cv::Size groups;
    for (const std::size_t member : members) {
      const Item& item = items_[member];
      const BatchPlan::PreparedPass& pass = item.plan->passes_[index];
      groups = {std::max(groups.width, pass.groups.width), std::max(groups.height, pass.groups.height)};
      std::ranges::copy(pass.description, description);
      put_at(description, offsetof(DeviceRegion, time), item.time);
      for (const auto& [place, buffer] : pass.buffers) put_at(description, place, buffers_[member][buffer]);
      for (const std::size_t place : pass.tables) {
        ocl::Offset start = 0;
        std::memcpy(&start, description + place, sizeof start);
        put_at(description, place, start + tables.at(item.plan));
      }
      description += pass.description.size();
    }
    trip_.launch(first.program, "pass", list.offset, first.group, groups, members.size());
  }
}

ocl::Offset BatchFilters::output(std::size_t item, std::size_t port) const {
  const BatchPlan& plan = *items_[item].plan;
  return buffers_[item][plan.buffers_.of_image[plan.outputs_[port]]];
}

Tallies BatchFilters::tallies(std::size_t item) const {
  Tallies result;
  auto ticket = measurements_[item].begin();
  for (const Node& node : items_[item].plan->graph().nodes) {
    std::vector<Tally>& tallies = result.emplace_back();
    for (const Measurement& measurement : node.stage.measurements) {
      Tally& tally = tallies.emplace_back();
      if (measurement.bytes > 0)
        tally = measurement.from_device({trip_.fetched(*ticket++), measurement.bytes});
    }
  }
  return result;
}

}  // namespace cvocl
