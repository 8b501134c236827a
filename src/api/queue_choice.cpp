#include "api/queue_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/contexts.hpp"
#include "api/lane.hpp"
#include "runtime/host.hpp"

namespace cvocl::api {
namespace {

/// Null if there is none. It loads the drivers.
const ocl::DeviceInfo* best_device() {
  static const ocl::DeviceInfo* const kBest = []() -> const ocl::DeviceInfo* {
    try {
      return &device_at(default_device());
    } catch (const DeviceError&) {
      return nullptr;
    }
  }();
  return kBest;
}

}  // namespace

QueueChoice choose_queue(Chain::Backend backend, std::optional<int> device, bool on_umats) {
  if (backend == Chain::Backend::cpu) return {};
  require_devices();
  const bool is_on = cv::ocl::useOpenCL();
  // OpenCV's default is the first GPU, whatever that can do.
  if (!is_on || !ocl::current_device_info().available) {
    if (backend == Chain::Backend::automatic) return {};
    if (is_on && on_umats) throw DeviceError(ocl::refusal_of(ocl::current_device_info()));
    return {.other_device = device ? *device : default_device()};
  }
  if (!device || device_at(*device).handle == ocl::current_device())
    return {.callers_queue = ocl::current_queue()};
  if (!on_umats) return {.other_device = device};
  throw UsageError(fmt::format(
      "the chain is for {}, and this thread's UMats are on {}; call Device::bind before making them, or "
      "pass Mats",
      device_at(*device).name, ocl::current_device_info().name));
}

Chain::Backend FastestBackend::choose(const SharedGraph& graph, CallOutline call) {
  if (has_lost_devices()) return Chain::Backend::cpu;
  static const int kCores = usable_cores();
  static const bool kHasGpuNode = !gpu_nodes().empty();
  const auto device_wins = [&](bool is_gpu) {
    const CpuCost cost = costs_.share(graph, [&] { return estimate_cpu_cost(*graph); });
    return weigh_call(call, cost, {std::clamp(cv::getNumThreads(), 1, kCores), is_gpu}) == Backend::tuned;
  };
  // Asking OpenCV whether OpenCL is on would start it.
  const bool is_on = !ocl::Context::getCurrentRef().empty() && cv::ocl::useOpenCL();
  const bool bound = is_on && ocl::current_device_info().available;
  if (is_on && !bound && call.bytes_on_device > 0) return Chain::Backend::cpu;
  if (!bound && !has_opened_device()) {
    call.calls_before_start = calls_before_start_++;
    if (!device_wins(kHasGpuNode)) return Chain::Backend::cpu;
    call.calls_before_start.reset();
  }
  if (!bound && best_device() == nullptr) return Chain::Backend::cpu;
  const bool is_gpu = bound ? (cv::ocl::Device::getDefault().type() & cv::ocl::Device::TYPE_GPU) != 0
                            : best_device()->type == "gpu";
  return (is_gpu && call.bytes_on_host == 0) || device_wins(is_gpu) ? Chain::Backend::tuned
                                                                    : Chain::Backend::cpu;
}

}  // namespace cvocl::api
