#include "graph/projection.hpp"

#include <cmath>
#include <opencv2/core.hpp>

#include "core/text.hpp"

namespace cvocl {
namespace {

/// `name` is the function of kernels/project.cl.
Filter accumulating(const std::string& name, bool in_floats, const OpenCvCall& call) {
  const auto bind = [=](const Args& args, const Shape& input) -> Stage {
    const Shape output = in_floats ? input.with_depth(Depth::f32) : input;
    PointStep step{
        "project_" + lower_case(name), kernel_file("project.cl"), output, {{"PROJECT_" + name, "1"}}};
    // In the order of their names.
    for (const auto& image : args.images) step.arguments.push_back(Argument::pixel(image.first, output));
    return {.output = output, .footprint = Footprint::same_row(), .opencv = call, .steps = {step}};
  };
  return {.name = "project", .bind = bind};
}

cv::_InputOutputArray frame_as_floats(cv::InputArray src, Workspace& workspace) {
  const auto floats = workspace.next();
  src.isUMat() ? src.getUMat().convertTo(floats, CV_32F) : src.getMat().convertTo(floats, CV_32F);
  return floats;
}

/// A NaN never wins, so that one bad sample does not spoil the rest. cv::max leaves that open.
OpenCvCall extreme_call(bool greatest) {
  return [greatest](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    const cv::_InputArray& so_far = workspace.images.at("extreme");
    if (src.depth() != CV_32F) return greatest ? cv::max(src, so_far, dst) : cv::min(src, so_far, dst);
    const auto numbers = workspace.next();
    src.copyTo(numbers);
    cv::patchNaNs(numbers, greatest ? -HUGE_VAL : HUGE_VAL);
    greatest ? cv::max(numbers, so_far, dst) : cv::min(numbers, so_far, dst);
  };
}

void add_to_sum(cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
  cv::add(workspace.images.at("sum"), frame_as_floats(src, workspace), dst);
}

/// Knuth's two-sum: exactly what the addition above rounds away.
void add_to_error(cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
  const cv::_InputArray& sum = workspace.images.at("sum");
  const auto frame = frame_as_floats(src, workspace);
  const auto total = workspace.next();
  const auto taken = workspace.next();
  const auto one = workspace.next();
  const auto other = workspace.next();
  cv::add(sum, frame, total);
  cv::subtract(total, sum, taken);
  cv::subtract(total, taken, one);
  cv::subtract(sum, one, other);
  cv::subtract(frame, taken, one);
  cv::add(other, one, total);
  cv::add(workspace.images.at("error"), total, dst);
}

}  // namespace

std::vector<Accumulator> accumulators_for(const std::string& method) {
  if (method == "max") return {{"extreme", accumulating("MAX", false, extreme_call(true)), -HUGE_VAL}};
  if (method == "min") return {{"extreme", accumulating("MIN", false, extreme_call(false)), HUGE_VAL}};
  // One float would lose levels after 256 frames of 16 bits, and not every device has doubles.
  return {{"sum", accumulating("SUM", true, add_to_sum)},
          {"error", accumulating("ERROR", true, add_to_error)}};
}

cv::Mat finish_projection(std::span<const cv::Mat> accumulators, std::size_t frames, const Shape& shape) {
  if (accumulators.size() == 1) return accumulators.front();
  cv::Mat result(shape.size(), shape.cv_type());
  cv::parallel_for_({0, shape.height}, [&](const cv::Range& rows) {
    cv::Mat1d means(1, shape.width * shape.channels);
    for (int y = rows.start; y < rows.end; ++y) {
      const auto* sums = accumulators[0].ptr<float>(y);
      const auto* errors = accumulators[1].ptr<float>(y);
      for (int i = 0; i < means.cols; ++i) {
        means(i) = (double{sums[i]} + (std::isfinite(sums[i]) ? errors[i] : 0)) / static_cast<double>(frames);
      }
      means.reshape(shape.channels).convertTo(result.row(y), shape.cv_depth());
    }
  });
  return result;
}

}  // namespace cvocl
