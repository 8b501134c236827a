#include "api/setup.hpp"

#include <fmt/format.h>

#include "api/contexts.hpp"
#include "api/loans.hpp"
#include "core/error.hpp"
#include "runtime/opencv_executors.hpp"
#include "runtime/strips.hpp"
#include "runtime/tuned_executor.hpp"

namespace cvocl::api {
namespace {

class CpuSetup final : public Setup {
 public:
  explicit CpuSetup(std::vector<Stage> stages) : output_(stages.back().output) {
    for (const Stage& stage : stages) bytes_ += stage.output.bytes() + stage.cpu.paged_bytes;
    executor_ = make_cpu_executor(std::move(stages));
  }

  [[nodiscard]] Shape output() const override { return output_; }

  void run(Array& input, Array& output, FrameTime /*time*/) override {
    cv::Mat result = output.on_host();
    executor_->run(input.on_host(), result);
  }

  /// The host counts as a modest device, since the rest of the program needs its memory too.
  [[nodiscard]] double memory_share() const override { return static_cast<double>(bytes_) / 0x1p32; }

 private:
  Shape output_;
  std::size_t bytes_ = 0;
  std::unique_ptr<Executor> executor_;
};

/// The device of a site and, unless that is the caller's, a queue on it.
class Workplace {
 public:
  explicit Workplace(const Site& site)
      : device_(site.other_device ? opened_device(*site.other_device) : callers_device()) {
    if (site.other_device) own_context_ = device_->context().cloneWithNewQueue();
  }

  [[nodiscard]] ocl::Device& device() const { return *device_; }
  [[nodiscard]] bool is_callers() const { return own_context_.empty(); }
  /// While the result lives, the calling thread works here.
  [[nodiscard]] std::optional<ocl::Binding> enter() const {
    if (is_callers()) return std::nullopt;
    // A thread that is bound before it has taken OpenCV's default never gets that.
    ocl::Context::getCurrent();
    return std::optional<ocl::Binding>(std::in_place, own_context_);
  }

 private:
  std::shared_ptr<ocl::Device> device_;
  ocl::Context own_context_;
};

class DeviceSetup final : public Setup {
 public:
  DeviceSetup(const std::vector<Stage>& stages, Workplace place)
      : output_(stages.back().output), place_(std::move(place)) {
    const auto binding = place_.enter();
    executor_.emplace(stages, place_.device(), PlanOptions{});
  }

  [[nodiscard]] Shape output() const override { return output_; }

  void run(Array& input, Array& output, FrameTime time) override {
    const bool input_here = place_.is_callers() && input.on_device();
    const bool output_here = place_.is_callers() && output.on_device();
    if (output_here) output.require_unmapped();
    // A UMat can be mapped only in its own context.
    const cv::Mat pixels = input_here ? cv::Mat() : input.on_host();
    cv::Mat result = output_here ? cv::Mat() : output.on_host();

    const auto binding = place_.enter();
    input_here ? executor_->read_from(input.umat()) : executor_->upload(pixels);
    if (output_here) {
      executor_->compute_into(output.umat(), {time});
      loans_.cover(input_here ? input.umat() : cv::UMat(), output.umat());
    } else {
      executor_->compute({time});
      executor_->download(result);
    }
    // Drivers finish compiling and allocating at the first launch. That may fail, and PoCL crashes if the
    // program ends meanwhile.
    if (!std::exchange(has_run_, true)) executor_->finish();
  }

  [[nodiscard]] double memory_share() const override {
    return static_cast<double>(executor_->bytes()) /
           static_cast<double>(place_.device().info().global_memory);
  }

 private:
  Shape output_;
  Workplace place_;
  Loans loans_;
  /// After `loans_`, since its destructor is what waits.
  std::optional<TunedExecutor> executor_;
  bool has_run_ = false;
};

/// For Mats that the device cannot take whole.
class StripSetup final : public Setup {
 public:
  StripSetup(const ParsedChain& chain, const std::vector<Stage>& stages, Workplace place,
             const MemoryLimits& limits)
      : output_(stages.back().output), place_(std::move(place)) {
    const Shape& input = stages.front().input;
    const ocl::DeviceInfo& device = place_.device().info();
    for (const Section& section :
         plan_sections(chain, input, Backend::tuned, target_of(device), {}, limits)) {
      if (section.backend == Backend::cpu) {
        refuse(input,
               stages[section.first_stage].name + " cannot run in strips; use Backend::cpu, or resize first");
      }
    }
    executor_.emplace(chain, input, Backend::tuned, &place_.device(), PlanOptions{}, limits);
  }

  [[nodiscard]] Shape output() const override { return output_; }

  void run(Array& input, Array& output, FrameTime time) override {
    if (input.on_device() || output.on_device()) refuse(input.shape(), "only Mats run in strips; pass those");
    cv::Mat result = output.on_host();
    // A strip's margin is rows that the strip before has written.
    const cv::Mat pixels = share_memory(input.on_host(), result) ? input.on_host().clone() : input.on_host();
    const auto binding = place_.enter();
    executor_->run(pixels, result, time);
  }

  [[nodiscard]] double memory_share() const override { return 1; }

 private:
  [[noreturn]] void refuse(const Shape& input, const std::string& reason) const {
    throw DeviceError(fmt::format("{} does not fit the memory of {}, and {}", to_string(input),
                                  place_.device().info().name, reason));
  }

  Shape output_;
  Workplace place_;
  std::optional<StripExecutor> executor_;
};

}  // namespace

std::unique_ptr<Setup> make_setup(const ParsedChain& chain, const Shape& input, const Site& site) {
  std::vector<Stage> stages = bind_chain(chain, input);
  if (site.on_cpu()) return std::make_unique<CpuSetup>(std::move(stages));

  Workplace place(site);
  const ocl::DeviceInfo& device = place.device().info();
  const MemoryLimits limits{.total = device.global_memory * 9 / 10, .allocation = device.max_allocation};
  const MemoryNeed need = device_memory_need(Backend::tuned, stages, target_of(device), {});
  if (need.total <= limits.total && need.allocation <= limits.allocation) {
    return std::make_unique<DeviceSetup>(stages, std::move(place));
  }
  return std::make_unique<StripSetup>(chain, stages, std::move(place), limits);
}

}  // namespace cvocl::api
