#include "runtime/tuned_executor.hpp"

#include <algorithm>
#include <utility>

#include "core/growing_result.hpp"
#include "core/padding.hpp"
#include "ocl/device.hpp"
#include "ocl/memory.hpp"
#include "ocl/staging.hpp"
#include "plan/codegen.hpp"
#include "plan/description.hpp"
#include "plan/preparation.hpp"
#include "runtime/pass_fitting.hpp"

namespace cvocl {
namespace {

ocl::Shared<cl_command_queue> retained(cl_command_queue queue) {
  clRetainCommandQueue(queue);
  return {queue, clReleaseCommandQueue};
}

ocl::Rows rows_of_umat(const cv::UMat& image, cv::AccessFlag access) {
  return {ocl::buffer_of(image, access), image.step, image.offset};
}

std::size_t row_bytes(const Shape& shape) {
  return std::size_t(shape.width) * shape.pixel_bytes();
}

}  // namespace

TunedExecutor::TunedExecutor(SharedGraph graph, ocl::Device& device, const PlanOptions& options)
    : Executor(std::move(graph)),
      device_(device),
      plan_(make_plan(Executor::graph(), target_of(device.info()), options)),
      buffer_plan_(plan_buffers(plan_)),
      queue_(retained(ocl::current_queue())),
      copier_(device),
      buffers_(buffer_plan_.bytes.size()),
      lent_(plan_.images.size()),
      bound_for_good_(plan_.images.size()),
      versions_(plan_.input_count),
      latest_versions_(plan_.input_count) {
  prepare_passes(options.tuning);
}

TunedExecutor::~TunedExecutor() {
  clFinish(queue_.get());
}

void TunedExecutor::run(Ports& ports, FrameTime time, const Region& region) {
  // The caller may free its memory as soon as this fails.
  const std::shared_ptr<void> in_any_case(nullptr, [this](void*) { end_mappings(); });
  hand_over(ports);
  compute(time, region);
  download(ports.outputs);
  ports.tallies = tallies();
}

void TunedExecutor::hand_over(Ports& ports) {
  take_inputs(ports.inputs, true);
  for (std::size_t i = 0; i < ports.outputs.size(); ++i) {
    Port& port = ports.outputs[i];
    const int image = plan_.outputs[i];
    prepare_output(port, image);
    if (image < plan_.input_count || lent_[image] != nullptr) continue;
    if (!port.on_device()) {
      // An image that several ports want stays in a buffer, from which each gets its copy.
      if (std::ranges::count(plan_.outputs, image) == 1) map(image, port.host, ocl::Mapping::Access::write);
      continue;
    }
    cl_mem buffer = ocl::buffer_of(port.device, cv::ACCESS_WRITE);
    // Kernels write the padding too, and in a caller's view that is the parent's pixels.
    const bool owns_padding = port.stays || row_bytes(plan_.images[image]) == port.device.step;
    if (owns_padding && std::ranges::count(lent_, buffer) == 0 && can_stand_for(image, port.device))
      lent_[image] = buffer;
  }
  mapped_ports_ = mappings_.size();
}

bool TunedExecutor::map(int image, const cv::Mat& host, ocl::Mapping::Access access) {
  std::unique_ptr<ocl::Mapping> mapping =
      bound_for_good_[image] ? nullptr : ocl::Mapping::of(device_.info(), host, access);
  if (!mapping) return false;
  lent_[image] = (mappings_[image] = std::move(mapping))->buffer();
  return true;
}

void TunedExecutor::end_mappings() {
  for (const auto& entry : mappings_) lent_[entry.first] = nullptr;
  mappings_.clear();
}

Reuse TunedExecutor::rebind(const SharedGraph& graph, const PlanOptions& options) {
  Plan plan = make_plan(*graph, plan_.target, options);
  BufferPlan buffer_plan = plan_buffers(plan);
  if (plan.images != plan_.images || plan.input_count != plan_.input_count || buffer_plan != buffer_plan_)
    return Reuse::nothing;
  // Tables, and the memory of kernels that launch themselves, go back to a pool that other queues draw from.
  if (!tables_.empty() || programs_.size() < launches_.size()) finish();
  replace_graph(graph);
  plan_ = std::move(plan);
  buffer_plan_ = std::move(buffer_plan);
  const std::vector<ocl::Program> before = std::exchange(programs_, {});
  tables_.clear();
  launches_.clear();
  preparations_.clear();
  port_arguments_.clear();
  zeroed_.clear();
  bound_for_good_.assign(plan_.images.size(), false);
  prepare_passes(options.tuning);
  return programs_ == before ? Reuse::buffers_and_programs : Reuse::buffers;
}

void TunedExecutor::upload(std::span<const Port> inputs) {
  take_inputs(inputs, false);
}

void TunedExecutor::take_inputs(std::span<const Port> inputs, bool may_map) {
  end_mappings();
  std::ranges::fill(lent_, nullptr);
  for (int image = 0; image < plan_.input_count; ++image) {
    const Port& port = inputs[image];
    const Shape& shape = plan_.images[image];
    if (port.version != 0 && port.version == versions_[image]) continue;
    versions_[image] = 0;
    // An input that is also an output is copied, since another output may overwrite it.
    const bool may_stay = std::ranges::count(plan_.outputs, image) == 0;
    if (port.on_device()) {
      CV_Assert(port.device.size() == shape.size() && port.device.type() == shape.cv_type());
      const ocl::Rows rows = rows_of_umat(port.device, cv::ACCESS_READ);
      if (may_stay && can_stand_for(image, port.device)) {
        lent_[image] = rows.buffer;
        continue;
      }
      copier_.copy(rows, own_rows(image), row_bytes(shape), shape.height);
    } else {
      CV_Assert(port.host.size() == shape.size() && port.host.type() == shape.cv_type());
      // One copy of a picture serves many runs, unless it keeps changing.
      const std::uint64_t before = std::exchange(latest_versions_[image], port.version);
      const bool is_passing = port.version == 0 || (before != 0 && before != port.version);
      if (may_map && may_stay && is_passing && map(image, port.host, ocl::Mapping::Access::read)) continue;
      const ocl::Rows to = own_rows(image);
      if (port.staging != nullptr && port.staging->prepare(port.host, to.pitch)) {
        port.staging->write(port.host, to.buffer, to.pitch);
      } else {
        ocl::write_rows(port.host, to.buffer, to.pitch, &packed_);
      }
    }
    versions_[image] = port.version;
  }
}

void TunedExecutor::compute(FrameTime time, const Region& region) {
  for (const PortArgument& argument : port_arguments_) {
    std::get<ocl::Launch>(launches_[argument.launch]).set(argument.index, rows_of(argument.image).buffer);
  }
  for (const auto& [buffer, bytes] : zeroed_) ocl::clear(buffer, bytes);
  for (std::size_t pass = 0; pass < launches_.size(); ++pass) {
    Preparation& preparation = preparations_[pass];
    std::vector<std::uint64_t> versions(preparation.inputs.size());
    std::ranges::transform(preparation.inputs, versions.begin(), [&](int input) { return versions_[input]; });
    if (!versions.empty() && std::ranges::count(versions, 0) == 0 && versions == preparation.versions)
      continue;
    if (auto* launch = std::get_if<ocl::Launch>(&launches_[pass])) {
      launch->set(0, DeviceRegion{region.first_row, region.missing_rows, region.own_top, region.own_end, time,
                                  groups_of(plan_.passes[pass])});
      launch->enqueue();
    } else {
      std::get<Enqueue>(launches_[pass])(time);
    }
    preparation.versions = std::move(versions);
  }
}

void TunedExecutor::finish() {
  ocl::finish();
}

void TunedExecutor::prepare_output(Port& port, int image) const {
  const Shape& shape = plan_.images[image];
  if (port.on_device()) return;
  if (!port.stays) return port.host.create(shape.size(), shape.cv_type());
  port.host.release();
  port.device = ocl::reporting_failure([&] {
    return cv::UMat(shape.height, round_up(shape.width, kRowPadding), shape.cv_type(),
                    cv::USAGE_ALLOCATE_DEVICE_MEMORY)
        .colRange(0, shape.width);
  });
}

void TunedExecutor::download(std::span<Port> outputs) {
  std::vector<bool> has_arrived(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto found = mappings_.find(plan_.outputs[i]);
    has_arrived[i] = found != mappings_.end();
    if (has_arrived[i]) found->second->collect();
  }
  // Any other output may lie where an input does.
  end_mappings();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (has_arrived[i]) continue;
    Port& port = outputs[i];
    const Shape& shape = plan_.images[plan_.outputs[i]];
    prepare_output(port, plan_.outputs[i]);
    const ocl::Rows from = rows_of(plan_.outputs[i]);
    if (port.on_device()) {
      const ocl::Rows to = rows_of_umat(port.device, cv::ACCESS_WRITE);
      if (to.buffer != from.buffer || to.offset != 0) copier_.copy(from, to, row_bytes(shape), shape.height);
    } else if (port.staging != nullptr && port.staging->prepare(port.host, from.pitch)) {
      port.staging->read(from.buffer, from.pitch, port.host);
    } else {
      ocl::read_rows(from.buffer, from.pitch, port.host, &packed_);
    }
  }
}

Tallies TunedExecutor::tallies() {
  Tallies result(graph().nodes.size());
  for (int node = 0; node < std::ssize(result); ++node) {
    for (const Measurement& measurement : graph().nodes[node].stage.measurements) {
      Tally& tally = result[node].emplace_back();
      if (measurement.bytes == 0) continue;
      cl_mem scratch = own_buffer(buffer_plan_.of_scratch.at({node, measurement.slot}));
      std::vector<unsigned char> bytes = ocl::read_bytes(scratch, measurement.bytes);
      if (const auto* growing = GrowingResult::of(measurement))
        bytes = ocl::read_bytes(scratch, growing->length(bytes));
      tally = measurement.from_device(bytes);
    }
  }
  return result;
}

// There is no other path to fall back to: the launches complete on the device, or this throws.
std::vector<RanOn> TunedExecutor::observe() {
  compute({}, {});
  finish();
  return {graph().nodes.size(), RanOn::device};
}

std::size_t TunedExecutor::bytes() const {
  std::size_t sum = packed_.total();
  for (const auto* list : {&buffers_, &tables_}) {
    for (const cv::UMat& memory : *list) sum += memory.total();
  }
  return sum;
}

void TunedExecutor::prepare_passes(const Tuning& tuning) {
  for (Pass& pass : plan_.passes) {
    launches_.push_back(prepare(pass, tuning));
    preparations_.push_back({prepared_inputs(plan_, pass)});
  }
}

cl_mem TunedExecutor::own_buffer(std::size_t index) {
  if (buffers_[index].empty()) buffers_[index] = ocl::allocate(buffer_plan_.bytes[index]);
  return ocl::buffer_of(buffers_[index]);
}

ocl::Rows TunedExecutor::own_rows(int image) {
  return {own_buffer(buffer_plan_.of_image[image]), row_pitch(plan_.images[image])};
}

ocl::Rows TunedExecutor::rows_of(int image) {
  return lent_[image] != nullptr ? ocl::Rows{lent_[image], row_pitch(plan_.images[image])} : own_rows(image);
}

bool TunedExecutor::can_stand_for(int image, const cv::UMat& other) const {
  const std::size_t pitch = row_pitch(plan_.images[image]);
  return !bound_for_good_[image] && other.offset == 0 && other.step == pitch &&
         other.u->size >= pitch * other.rows && ocl::has_own_memory(ocl::buffer_of(other));
}

void TunedExecutor::add_image(ocl::Launch& launch, std::optional<int> image) {
  if (image && (*image < plan_.input_count || std::ranges::count(plan_.outputs, *image) > 0)) {
    port_arguments_.push_back({launches_.size(), launch.skip(), *image});
  } else {
    launch.add(image ? own_rows(*image).buffer : nullptr);
  }
  launch.add(static_cast<cl_uint>(image ? row_pitch(plan_.images[*image]) : 0));
}

cl_mem TunedExecutor::memory_of(const Parameter& parameter) {
  const auto& value = parameter.argument->value;
  if (const auto* table = std::get_if<Argument::Table>(&value))
    return ocl::buffer_of(tables_.emplace_back(ocl::upload_packed(table->values)));
  const auto& scratch = std::get<Argument::Scratch>(value);
  cl_mem buffer = own_buffer(buffer_plan_.of_scratch.at({parameter.node, scratch.slot}));
  if (scratch.zeroed) zeroed_[buffer] = std::max(zeroed_[buffer], scratch.bytes);
  return buffer;
}

void TunedExecutor::add_parameter(ocl::Launch& launch, const Parameter& parameter) {
  if (const auto* bytes = std::get_if<Argument::Bytes>(&parameter.argument->value)) {
    launch.add_bytes(bytes->data(), bytes->size());
  } else if (parameter.image) {
    add_image(launch, parameter.image);
  } else {
    launch.add(memory_of(parameter));
  }
}

std::variant<ocl::Launch, Enqueue> TunedExecutor::prepare(Pass& pass, const Tuning& tuning) {
  if (pass.kernel.own_launch && pass.source && pass.destination) {
    const auto for_good = [&](int image) {
      bound_for_good_[image] = true;
      const ocl::Rows rows = own_rows(image);
      return DeviceRows{rows.buffer, rows.pitch};
    };
    PassImages images{for_good(*pass.source), for_good(*pass.destination)};
    for (const Parameter& parameter : parameters_of(pass)) {
      // Scratch memory with no name stands for what the kernel allocates itself.
      if (parameter.name.empty()) continue;
      images.further.push_back(parameter.image ? for_good(*parameter.image)
                                               : DeviceRows{memory_of(parameter)});
    }
    return pass.kernel.own_launch(device_, images);
  }
  ocl::Program& program = programs_.emplace_back();
  ocl::Launch launch = fit_pass(pass, plan_.target, tuning, [&] {
    program = device_.program(generate_source(plan_, pass), build_options(plan_, pass));
    return ocl::Launch(program, "pass", pass.grid, {pass.tiling.group_x, pass.tiling.group_y});
  });
  launch.add(DeviceRegion{});
  for (const Shape& shape : {pass.kernel_input, pass.kernel.output.value_or(pass.kernel_input)}) {
    launch.add(cv::Vec2i(shape.width, shape.height));
  }
  add_image(launch, pass.source);
  add_image(launch, pass.destination);
  for (const Parameter& parameter : parameters_of(pass)) add_parameter(launch, parameter);
  return launch;
}

}  // namespace cvocl
