// The program's --compare, on an array.

#include "tools/compare/compare.hpp"

#include <algorithm>
#include <atomic>
#include <opencv2/core.hpp>

#include "api/contexts.hpp"
#include "api/lane.hpp"
#include "io/interrupt.hpp"
#include "python/chain.hpp"
#include "python/host_array.hpp"
#include "python/text.hpp"
#include "python/waiting.hpp"
#include "runtime/surveys.hpp"
#include "tools/compare/findings.hpp"
#include "tools/report/report.hpp"

namespace cvocl::python {
namespace {

std::pair<SharedGraph, Ports> graph_to_compare(const api::ChainSettings& settings, const cv::Mat& image) {
  const api::Recipes& recipes = *settings.recipes;
  const Wiring& wiring = recipes.wiring();
  if (!wiring.projections.empty())
    throw UsageError("compare takes one image, and project needs several; compare the steps before it");
  for (std::size_t i = 0; i < settings.pictures.size(); ++i) {
    if (!settings.pictures[i].host.empty()) continue;
    throw UsageError("no file or image is named \"" + wiring.pictures[i].name.text() +
                     "\"; pass it as an input");
  }
  const SharedGraph graph =
      recipes.recipe_for({.numbers = has_step(wiring.chain, Filter::Role::measure)})
          ->graph(Shape::of(image, recipes.order()), shapes_of(settings.pictures, recipes.order()),
                  Phase::first_frame, {.seed = settings.seed});
  const Ports ports = ports_for(*graph, {image}, settings.pictures);
  return {surveyed_on_cpu(graph, ports.inputs), ports};
}

/// With no CPU to check a user's kernel against, the devices check each other.
std::vector<ocl::DeviceInfo> devices_to_compare(const api::ChainSettings& settings) {
  api::require_devices();
  if (settings.device) return {api::device_at(*settings.device)};
  std::vector<ocl::DeviceInfo> devices = ocl::select_devices(settings.has_users_kernel() ? "all" : "");
  std::stable_partition(devices.begin(), devices.end(),
                        [](const auto& device) { return device.index == api::default_device(); });
  return devices;
}

/// A comparison compiles through OpenCV, which would print a kernel's faults. The library only throws them.
void try_users_kernels(api::ChainSettings settings, const cv::Mat& image, const ocl::DeviceInfo& device) {
  settings.device = device.index;
  api::ChainState state;
  cv::Mat result;
  const cv::_InputArray src(image);
  const cv::_OutputArray dst(result);
  api::call_chain(state, settings, {&src, &dst});
}

cv::Mat as_shown(const cv::Mat& image, ChannelOrder order) {
  if (order != ChannelOrder::bgr || image.channels() < 3) return image;
  cv::Mat shown = image.clone();
  cv::mixChannels(image, shown, std::vector{0, 2, 2, 0});
  return shown;
}

struct PendingComparison {
  std::shared_ptr<const api::ChainSettings> settings;
  std::shared_ptr<const api::ChainSettings> against;
  HostArray image;
  std::optional<int> runs;
  /// Expires once nobody waits.
  std::weak_ptr<void> caller;

  /// The JSON and the markup.
  std::pair<std::string, std::string> operator()() const {
    const cv::Mat pixels = image.pixels();
    tools::CompareRequest request{.effort = {.runs = runs}};
    request.progress = [this](std::string_view, double) {
      if (caller.expired()) throw Interrupted();
    };
    std::tie(request.graph, request.ports) = graph_to_compare(*settings, pixels);
    if (against) std::tie(request.against, request.against_ports) = graph_to_compare(*against, pixels);
    const double start_ms = tools::elapsed_ms([&] { request.devices = devices_to_compare(*settings); });
    request.plan_options = [](const ocl::DeviceInfo& device) {
      return PlanOptions{.tuning = api::tuning_of(device)};
    };
    // Until OpenCV has settled its default, the first context that anyone opens becomes that.
    ocl::Context::getCurrent();
    for (const ocl::DeviceInfo& device : request.devices) {
      if (settings->has_users_kernel()) try_users_kernels(*settings, pixels, device);
    }
    tools::Comparison comparison = tools::compare(request);

    const ChannelOrder order = settings->recipes->order();
    tools::Json document{{"input", tools::json_of(Shape::of(pixels, order))}};
    document["input"]["path"] = nullptr;
    document.update(tools::json_of(comparison));
    document.update({{"decode_ms", nullptr},
                     {"encode_ms", nullptr},
                     {"opencl_start_ms", start_ms + comparison.devices.front().open_ms}});
    comparison.reference = as_shown(comparison.reference, order);
    for (tools::DeviceComparison& device : comparison.devices)
      device.rows.back().output = as_shown(device.rows.back().output, order);
    const std::string title = to_string(settings->recipes->wiring().chain);
    return {tools::json_text(document), tools::comparison_markup(title, as_shown(pixels, order), comparison)};
  }
};

/// `runs` is 0 for as many as the times need.
nb::tuple compare_array(const NativeChain& chain, const NativeChain* against, nb::handle image, int runs) {
  const auto waiting = std::make_shared<char>();
  const auto [json, markup] = without_gil(PendingComparison{
      chain.settings, against != nullptr ? against->settings : nullptr, HostArray(image, "the image"),
      runs > 0 ? std::optional(runs) : std::nullopt, waiting});
  return nb::make_tuple(text_of(json), text_of(markup));
}

}  // namespace

void bind_compare(nb::module_& module) {
  using nb::literals::operator""_a;
  module.def("compare", compare_array, "chain"_a, "against"_a.none(), "image"_a, "runs"_a);
}

}  // namespace cvocl::python
