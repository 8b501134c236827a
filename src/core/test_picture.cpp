#include "core/test_picture.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace cvocl {
namespace {

cv::Scalar random_colour(cv::RNG& rng) {
  cv::Scalar colour;
  for (double& sample : colour.val) sample = rng.uniform(-0.1, 1.1);
  return colour;
}

}  // namespace

cv::Mat test_picture(const Shape& shape, unsigned seed) {
  cv::RNG rng(seed);
  cv::Mat coarse(shape.height / 96 + 3, shape.width / 96 + 3, CV_32FC(shape.channels));
  rng.fill(coarse, cv::RNG::UNIFORM, cv::Scalar::all(-0.1), cv::Scalar::all(1.1));
  cv::Mat picture;
  cv::resize(coarse, picture, shape.size(), 0, 0, cv::INTER_CUBIC);

  const int reach = std::clamp(std::max(shape.width, shape.height) / 5, 2, 90);
  const auto discs = static_cast<int>(picture.total() / 20000) + 8;
  for (int i = 0; i < discs; ++i) {
    const cv::Point centre{rng.uniform(0, shape.width), rng.uniform(0, shape.height)};
    const cv::Size axes{rng.uniform(1, reach), rng.uniform(1, reach)};
    const double angle = rng.uniform(0., 180.);
    cv::ellipse(picture, centre, axes, angle, 0, 360, random_colour(rng), cv::FILLED);
  }

  cv::Mat grain(1, shape.width, picture.type());
  for (int y = 0; y < shape.height; ++y) {
    rng.fill(grain, cv::RNG::NORMAL, cv::Scalar::all(0), cv::Scalar::all(0.02));
    cv::Mat samples = picture.row(y).reshape(1);
    samples += grain.reshape(1);
    cv::max(samples, 0, samples);
    cv::min(samples, 1, samples);
  }
  picture.convertTo(picture, shape.cv_depth(), shape.white());
  return picture;
}

}  // namespace cvocl
