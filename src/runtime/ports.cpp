#include "runtime/ports.hpp"

#include <algorithm>
#include <atomic>
#include <functional>

#include "ocl/memory.hpp"

namespace cvocl {

cv::Mat Port::pixels() const {
  if (!on_device()) return host;
  cv::Mat copy;
  ocl::reporting_failure([&] { device.copyTo(copy); });
  return copy;
}

std::vector<Shape> shapes_of(std::span<const Port> ports, ChannelOrder order) {
  std::vector<Shape> shapes;
  for (const Port& port : ports)
    shapes.push_back(port.on_device() ? Shape::of(port.device, order) : Shape::of(port.host, order));
  return shapes;
}

std::uint64_t new_version() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

Ports ports_for(const Graph& graph, const Port& frame, std::span<const Port> pictures) {
  using Kind = Graph::Input::Kind;
  Ports ports;
  for (const Graph::Input& input : graph.inputs) {
    Port& port = ports.inputs.emplace_back();
    if (input.kind == Kind::frame) port = frame;
    if (input.kind == Kind::picture) port = pictures[input.index];
    if (input.kind != Kind::carried || graph.phase != Phase::first_frame) continue;
    const Shape& shape = graph.shapes[input.value];
    const double initial = graph.wiring->carried[input.index].initial.value();
    port.host = cv::Mat(
        shape.size(), shape.cv_type(),
        cv::Scalar::all(shape.depth == Depth::f32 ? initial : std::clamp(initial, 0.0, shape.white())));
  }
  for (const Graph::Output& output : graph.outputs)
    ports.outputs.push_back({.stays = output.carried.has_value()});
  return ports;
}

bool share_memory(const cv::Mat& one, const cv::Mat& other) {
  const auto starts_before_end = [](const cv::Mat& image, const cv::Mat& of) {
    return std::less<const uchar*>()(image.data, of.ptr(of.rows - 1) + of.cols * of.elemSize());
  };
  return !one.empty() && !other.empty() && starts_before_end(one, other) && starts_before_end(other, one);
}

}  // namespace cvocl
