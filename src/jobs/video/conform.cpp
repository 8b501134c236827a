#include "jobs/video/conform.hpp"

#include <opencv2/imgproc.hpp>
#include <vector>

namespace cvocl {
namespace {

cv::Mat flattened(const cv::Mat& picture, const std::array<int, 3>& background) {
  const Shape shape = Shape::of(picture);
  std::vector<cv::Mat> channels;
  cv::split(picture, channels);
  cv::Mat cover;
  channels.back().convertTo(cover, CV_32F, 1 / shape.white());
  channels.pop_back();
  for (int c = 0; c < 3; ++c) {
    const double behind = background[c] * shape.level();
    cv::Mat above;
    channels[c].convertTo(above, CV_32F, 1, -behind);
    cv::Mat(above.mul(cover)).convertTo(channels[c], picture.depth(), 1, behind);
  }
  cv::Mat result;
  cv::merge(channels, result);
  return result;
}

}  // namespace

cv::Mat conformed(const cv::Mat& picture, const Shape& shape, const std::array<int, 3>& background) {
  cv::Mat result = picture;
  const auto change = [&](const auto& operation) {
    cv::Mat next;
    operation(next);
    result = next;
  };
  if (result.size() != shape.size()) {
    // Area averaging is slow, and is needed only where linear sampling would skip pixels.
    const int method = result.cols > 2 * shape.width ? cv::INTER_AREA : cv::INTER_LINEAR;
    change([&](cv::Mat& to) { cv::resize(result, to, shape.size(), 0, 0, method); });
  }
  if (result.channels() == 2) {
    change([&](cv::Mat& to) {
      to.create(result.size(), CV_MAKETYPE(result.depth(), 4));
      cv::mixChannels(result, to, std::vector{0, 0, 0, 1, 0, 2, 1, 3});
    });
  }
  if (result.channels() == 4 && !shape.has_alpha()) result = flattened(result, background);
  if (result.channels() != shape.channels) {
    const int from_gray = shape.has_alpha() ? cv::COLOR_GRAY2RGBA : cv::COLOR_GRAY2RGB;
    const int from_colour = shape.has_alpha() ? cv::COLOR_RGB2RGBA : cv::COLOR_RGB2GRAY;
    change([&](cv::Mat& to) { cv::cvtColor(result, to, result.channels() == 1 ? from_gray : from_colour); });
  }
  if (result.depth() != shape.cv_depth()) {
    change([&](cv::Mat& to) {
      result.convertTo(to, shape.cv_depth(), shape.white() / Shape::of(result).white());
    });
  }
  return result;
}

}  // namespace cvocl
