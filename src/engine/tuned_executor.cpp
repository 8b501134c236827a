#include "engine/tuned_executor.hpp"

#include "engine/buffers.hpp"
#include "engine/codegen.hpp"
#include "engine/layout.hpp"
#include "engine/parameters.hpp"
#include "ocl/device.hpp"
#include "ocl/launch.hpp"
#include "ocl/memory.hpp"
#include "ocl/timing.hpp"

namespace cvocl {
namespace {

/// `Placement` of kernels/lib/base.cl, which is each pass's first parameter.
struct DevicePlacement {
  cl_int first_row = 0;
  cl_int missing_rows = 0;
  cl_int frame = 0;
  cl_float seconds = 0;

  bool operator==(const DevicePlacement&) const = default;
};

class TunedExecutor final : public Executor {
 public:
  TunedExecutor(std::span<const Stage> stages, ocl::Device& device, const PlanOptions& options)
      : plan_(make_plan(stages, Target::of(device.info()), options)),
        buffer_plan_(plan_buffers(plan_)),
        stage_count_(stages.size()) {
    for (const std::size_t bytes : buffer_plan_.bytes) buffers_.push_back(ocl::allocate(bytes));
    for (const Pass& pass : plan_.passes) launches_.push_back(prepare(pass, device));
  }

  // The buffers go back to a pool that other queues draw from.
  ~TunedExecutor() override { clFinish(ocl::current_queue()); }
  TunedExecutor(const TunedExecutor&) = delete;
  TunedExecutor& operator=(const TunedExecutor&) = delete;

  void upload(const cv::Mat& input) override {
    const Shape& shape = plan_.images.front();
    CV_Assert(input.size() == shape.size() && input.type() == shape.cv_type());
    ocl::write_rows(input, buffer_of_image(0), row_pitch(shape));
  }

  void compute(const Placement& placement) override {
    const int height = plan_.images.front().height;
    const DevicePlacement wanted{placement.first_row, placement.whole_height.value_or(height) - height,
                                 placement.moment.frame, placement.moment.seconds};
    for (AnyLaunch& any : launches_) {
      if (auto* launch = std::get_if<ocl::Launch>(&any)) {
        if (wanted != placement_) launch->set(0, wanted);
        launch->enqueue();
      } else {
        std::get<Enqueue>(any)(placement.moment);
      }
    }
    placement_ = wanted;
  }

  void finish() override { ocl::finish(); }

  void download(cv::Mat& output) override {
    const Shape& shape = plan_.images[plan_.output];
    output.create(shape.size(), shape.cv_type());
    ocl::read_rows(buffer_of_image(plan_.output), row_pitch(shape), output);
  }

  /// There is no other path to fall back to: the launches complete on the device, or this throws.
  std::vector<RanOn> observe() override {
    compute({});
    finish();
    return {stage_count_, RanOn::device};
  }

 private:
  using AnyLaunch = std::variant<ocl::Launch, Enqueue>;

  [[nodiscard]] const cv::UMat& buffer_of_image(int image) const {
    return buffers_[buffer_plan_.of_image[image]];
  }

  void add_image(ocl::Launch& launch, std::optional<int> image) const {
    launch.add(image ? ocl::buffer_of(buffer_of_image(*image)) : nullptr);
    launch.add(static_cast<cl_uint>(image ? row_pitch(plan_.images[*image]) : 0));
  }

  void add_parameter(ocl::Launch& launch, const Parameter& parameter) {
    const auto& value = parameter.argument->value;
    if (const auto* bytes = std::get_if<Argument::Bytes>(&value)) {
      launch.add_bytes(bytes->data(), bytes->size());
    } else if (const auto* table = std::get_if<Argument::Table>(&value)) {
      launch.add(ocl::buffer_of(tables_.emplace_back(ocl::upload_packed(table->values))));
    } else if (const auto* scratch = std::get_if<Argument::Scratch>(&value)) {
      launch.add(ocl::buffer_of(buffers_[buffer_plan_.of_scratch.at({parameter.stage, scratch->slot})]));
    } else {
      add_image(launch, parameter.kept_image);
    }
  }

  AnyLaunch prepare(const Pass& pass, ocl::Device& device) {
    if (pass.kernel.own_launch && pass.source && pass.destination) {
      return pass.kernel.own_launch(
          device,
          {ocl::buffer_of(buffer_of_image(*pass.source)), row_pitch(plan_.images[*pass.source]),
           ocl::buffer_of(buffer_of_image(*pass.destination)), row_pitch(plan_.images[*pass.destination])});
    }
    ocl::Launch launch(device.program(generate_source(plan_, pass), build_options(plan_, pass)), "pass",
                       pass.grid, {pass.tiling.group_x, pass.tiling.group_y});
    launch.add(placement_);
    for (const Shape& shape : {pass.kernel_input, pass.kernel.output.value_or(pass.kernel_input)}) {
      launch.add(cv::Vec2i(shape.width, shape.height));
    }
    add_image(launch, pass.source);
    add_image(launch, pass.destination);
    for (const Parameter& parameter : parameters_of(pass)) add_parameter(launch, parameter);
    return launch;
  }

  Plan plan_;
  BufferPlan buffer_plan_;
  std::size_t stage_count_;
  DevicePlacement placement_;
  std::vector<cv::UMat> buffers_;
  std::vector<cv::UMat> tables_;
  std::vector<AnyLaunch> launches_;
};

}  // namespace

std::unique_ptr<Executor> make_tuned_executor(std::span<const Stage> stages, ocl::Device& device,
                                              const PlanOptions& options) {
  return std::make_unique<TunedExecutor>(stages, device, options);
}

}  // namespace cvocl
