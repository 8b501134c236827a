#include "api/setup.hpp"

#include <fmt/format.h>

#include "api/contexts.hpp"
#include "api/loans.hpp"
#include "core/error.hpp"
#include "runtime/graph_executor.hpp"

namespace cvocl::api {
namespace {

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

class GraphSetup final : public Setup {
 public:
  GraphSetup(const SharedGraph& graph, std::vector<Port> pictures, const Site& site)
      : pictures_(std::move(pictures)) {
    if (site.on_cpu()) {
      executor_.emplace(graph, Backend::cpu, nullptr, PlanOptions{}, MemoryLimits{.large_image = SIZE_MAX});
      return;
    }
    const ocl::DeviceInfo& device = place_.emplace(site).device().info();
    const auto binding = place_->enter();
    executor_.emplace(graph, Backend::tuned, &place_->device(), PlanOptions{},
                      MemoryLimits{device.global_memory * 9 / 10, device.max_allocation, SIZE_MAX});
    for (const Section& section : executor_->sections()) {
      if (section.backend == Backend::cpu)
        refuse(graph->nodes[section.first_node].stage.name +
               " cannot run in strips; use Backend::cpu, or resize first");
    }
  }

  [[nodiscard]] Shape output() const override { return executor_->graph().result(); }

  void run(Array& input, Array& output, FrameTime time) override {
    const bool here = place_ && place_->is_callers();
    const auto port_of = [&](Array& array) {
      return here && array.on_device() ? Port{.device = array.umat()} : Port{array.on_host()};
    };
    if (!executor_->is_whole() && (input.on_device() || output.on_device()))
      refuse("only Mats run in strips; pass those");
    if (here) output.require_unmapped();
    // A UMat can be mapped only in its own context.
    Ports ports = ports_for(executor_->graph(), port_of(input), pictures_);
    Port& result = ports.outputs.at(executor_->graph().result_port().value()) = port_of(output);
    // A strip's margin is rows that the strip before has written.
    cv::Mat& pixels = ports.inputs.front().host;
    if (!executor_->is_whole() && share_memory(pixels, result.host)) pixels = pixels.clone();

    const auto binding = place_ ? place_->enter() : std::nullopt;
    executor_->run(ports, time);
    if (result.on_device()) loans_.cover(ports.inputs.front().device, result.device);
    // Drivers finish compiling and allocating at the first launch. That may fail, and PoCL crashes if the
    // program ends meanwhile.
    if (place_ && !std::exchange(has_run_, true)) ocl::finish();
  }

  /// The host counts as a modest device, since the rest of the program needs its memory too.
  [[nodiscard]] double memory_share() const override {
    if (!executor_->is_whole()) return 1;
    return static_cast<double>(executor_->bytes()) /
           (place_ ? static_cast<double>(place_->device().info().global_memory) : 0x1p32);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw DeviceError(fmt::format("{} does not fit the memory of {}, and {}",
                                  to_string(executor_->graph().input()), place_->device().info().name,
                                  reason));
  }

  std::vector<Port> pictures_;
  std::optional<Workplace> place_;
  Loans loans_;
  /// After `loans_`, since its destructor is what waits.
  std::optional<GraphExecutor> executor_;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<Setup> make_setup(const SharedGraph& graph, std::vector<Port> pictures, const Site& site) {
  return std::make_unique<GraphSetup>(graph, std::move(pictures), site);
}

}  // namespace cvocl::api
