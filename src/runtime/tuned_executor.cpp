#include "runtime/tuned_executor.hpp"

#include <algorithm>

#include "core/padding.hpp"
#include "ocl/device.hpp"
#include "ocl/memory.hpp"
#include "plan/codegen.hpp"
#include "plan/parameters.hpp"

namespace cvocl {
namespace {

constexpr int kInput = 0;

/// `Placement` of kernels/lib/base.cl, which is each pass's first parameter.
struct DevicePlacement {
  cl_int first_row = 0;
  cl_int missing_rows = 0;
  cl_int own_top = 0;
  cl_int own_end = 0;
  cl_int frame = 0;
  cl_float seconds = 0;
};

ocl::Shared<cl_command_queue> retained(cl_command_queue queue) {
  clRetainCommandQueue(queue);
  return {queue, clReleaseCommandQueue};
}

ocl::Rows rows_of(const cv::UMat& image, cv::AccessFlag access) {
  return {ocl::buffer_of(image, access), image.step, image.offset};
}

std::size_t row_bytes(const cv::UMat& image) {
  return image.cols * image.elemSize();
}

}  // namespace

TunedExecutor::TunedExecutor(std::span<const Stage> stages, ocl::Device& device, const PlanOptions& options)
    : plan_(make_plan(stages, target_of(device.info()), options)),
      buffer_plan_(plan_buffers(plan_)),
      stage_count_(stages.size()),
      queue_(retained(ocl::current_queue())),
      copier_(device),
      buffers_(buffer_plan_.bytes.size()) {
  for (const Pass& pass : plan_.passes) launches_.push_back(prepare(pass, device));
}

TunedExecutor::~TunedExecutor() {
  clFinish(queue_.get());
}

void TunedExecutor::upload(const cv::Mat& input) {
  const Shape& shape = plan_.images[kInput];
  CV_Assert(input.size() == shape.size() && input.type() == shape.cv_type());
  lent_input_ = nullptr;
  ocl::write_rows(input, own_buffer(kInput), row_pitch(shape), &staging_);
}

void TunedExecutor::compute(const Placement& placement) {
  enqueue(own_rows(plan_.output).buffer, placement);
}

void TunedExecutor::finish() {
  ocl::finish();
}

void TunedExecutor::download(cv::Mat& output) {
  const Shape& shape = plan_.images[plan_.output];
  output.create(shape.size(), shape.cv_type());
  ocl::read_rows(own_buffer(plan_.output), row_pitch(shape), output, &staging_);
}

// There is no other path to fall back to: the launches complete on the device, or this throws.
std::vector<RanOn> TunedExecutor::observe() {
  compute({});
  finish();
  return {stage_count_, RanOn::device};
}

void TunedExecutor::read_from(const cv::UMat& input) {
  const ocl::Rows rows = rows_of(input, cv::ACCESS_READ);
  lent_input_ = can_stand_for(kInput, input) ? rows.buffer : nullptr;
  if (lent_input_ == nullptr) copier_.copy(rows, own_rows(kInput), row_bytes(input), input.rows);
}

void TunedExecutor::compute_into(const cv::UMat& output, const Placement& placement) {
  const ocl::Rows rows = rows_of(output, cv::ACCESS_WRITE);
  // Kernels write the padding too, and in a view that is the parent's pixels.
  if (row_bytes(output) == rows.pitch && rows.buffer != lent_input_ && can_stand_for(plan_.output, output)) {
    return enqueue(rows.buffer, placement);
  }
  compute(placement);
  copier_.copy(own_rows(plan_.output), rows, row_bytes(output), output.rows);
}

std::size_t TunedExecutor::bytes() const {
  std::size_t sum = staging_.total();
  for (const auto* list : {&buffers_, &tables_}) {
    for (const cv::UMat& memory : *list) sum += memory.total();
  }
  return sum;
}

const cv::UMat& TunedExecutor::buffer(std::size_t index) {
  if (buffers_[index].empty()) buffers_[index] = ocl::allocate(buffer_plan_.bytes[index]);
  return buffers_[index];
}

ocl::Rows TunedExecutor::own_rows(int image) {
  return {ocl::buffer_of(own_buffer(image)), row_pitch(plan_.images[image])};
}

bool TunedExecutor::can_stand_for(int image, const cv::UMat& other) const {
  const bool bound_for_good = std::ranges::any_of(plan_.passes, [&](const Pass& pass) {
    return pass.kernel.own_launch && (pass.source == image || pass.destination == image);
  });
  const std::size_t pitch = row_pitch(plan_.images[image]);
  return !bound_for_good && plan_.output != kInput && other.offset == 0 && other.step == pitch &&
         other.u->size >= pitch * other.rows && ocl::has_own_memory(ocl::buffer_of(other));
}

void TunedExecutor::add_image(ocl::Launch& launch, std::optional<int> image) {
  if (image == kInput || image == plan_.output) {
    ports_.push_back({launches_.size(), launch.skip(), *image});
  } else {
    launch.add(image ? own_rows(*image).buffer : nullptr);
  }
  launch.add(static_cast<cl_uint>(image ? row_pitch(plan_.images[*image]) : 0));
}

void TunedExecutor::add_parameter(ocl::Launch& launch, const Parameter& parameter) {
  const auto& value = parameter.argument->value;
  if (const auto* bytes = std::get_if<Argument::Bytes>(&value)) {
    launch.add_bytes(bytes->data(), bytes->size());
  } else if (const auto* table = std::get_if<Argument::Table>(&value)) {
    launch.add(ocl::buffer_of(tables_.emplace_back(ocl::upload_packed(table->values))));
  } else if (const auto* scratch = std::get_if<Argument::Scratch>(&value)) {
    launch.add(ocl::buffer_of(buffer(buffer_plan_.of_scratch.at({parameter.stage, scratch->slot}))));
  } else {
    add_image(launch, parameter.kept_image);
  }
}

std::variant<ocl::Launch, Enqueue> TunedExecutor::prepare(const Pass& pass, ocl::Device& device) {
  if (pass.kernel.own_launch && pass.source && pass.destination) {
    const ocl::Rows from = own_rows(*pass.source);
    const ocl::Rows to = own_rows(*pass.destination);
    return pass.kernel.own_launch(device, {{from.buffer, from.pitch}, {to.buffer, to.pitch}});
  }
  ocl::Launch launch(device.program(generate_source(plan_, pass), build_options(plan_, pass)), "pass",
                     pass.grid, {pass.tiling.group_x, pass.tiling.group_y});
  launch.add(DevicePlacement{});
  for (const Shape& shape : {pass.kernel_input, pass.kernel.output.value_or(pass.kernel_input)}) {
    launch.add(cv::Vec2i(shape.width, shape.height));
  }
  add_image(launch, pass.source);
  add_image(launch, pass.destination);
  for (const Parameter& parameter : parameters_of(pass)) add_parameter(launch, parameter);
  return launch;
}

void TunedExecutor::enqueue(cl_mem output, const Placement& placement) {
  cl_mem input = lent_input_ != nullptr ? lent_input_ : own_rows(kInput).buffer;
  for (const Port& port : ports_) {
    std::get<ocl::Launch>(launches_[port.launch]).set(port.index, port.image == kInput ? input : output);
  }
  const int height = plan_.images[kInput].height;
  const DevicePlacement place{placement.first_row,
                              placement.whole_height.value_or(height) - height,
                              0,
                              INT_MAX,
                              placement.time.frame,
                              placement.time.seconds};
  for (auto& any : launches_) {
    if (auto* launch = std::get_if<ocl::Launch>(&any)) {
      launch->set(0, place);
      launch->enqueue();
    } else {
      std::get<Enqueue>(any)(placement.time);
    }
  }
}

}  // namespace cvocl
