#pragma once

// These tests reach cvocl through its public header and its shared library alone.

#include <gmock/gmock.h>

#include <cstdlib>
#include <cvocl/cvocl.hpp>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

namespace cvocl::test {

using Backend = Chain::Backend;

/// One cheap kernel that reads its neighbours, so that a pixel from outside a view or an overlap shows.
constexpr const char* kStencil = "dilate:3";

inline Device chosen_device() {
  const char* request = std::getenv("CVOCL_DEVICE");
  return Device::find(request == nullptr ? "" : request);
}

inline cv::Mat noise(cv::Size size, int type = CV_8UC1) {
  const int depth = CV_MAT_DEPTH(type);
  cv::Mat image(size, type);
  cv::randu(image, cv::Scalar::all(0), cv::Scalar::all(depth == CV_8U ? 256 : depth == CV_16U ? 65536 : 1));
  return image;
}

template <class Image>
Image copy_of(cv::InputArray image) {
  Image copy;
  image.copyTo(copy);
  return copy;
}

/// What kStencil gives, worked out without cvocl.
inline cv::Mat dilated(const cv::Mat& image) {
  cv::Mat framed;
  cv::copyMakeBorder(image, framed, 1, 1, 1, 1, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  cv::Mat result = image.clone();
  for (int i = 0; i < 9; ++i) cv::max(result, framed({{i % 3, i / 3}, image.size()}), result);
  return result;
}

inline testing::AssertionResult same(cv::InputArray actual, const cv::Mat& expected, double tolerance = 0) {
  if (actual.size() != expected.size() || actual.type() != expected.type()) {
    return testing::AssertionFailure() << "the size or the type differs";
  }
  const double difference = cv::norm(copy_of<cv::Mat>(actual), expected, cv::NORM_INF);
  if (difference <= tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "a sample differs by " << difference;
}

template <class Kind>
auto throws(const char* words) {
  return testing::ThrowsMessage<Kind>(testing::HasSubstr(words));
}

/// The thread's UMats are on the chosen device.
class OnDevice : public testing::Test {
 protected:
  void SetUp() override { chosen_device().bind(); }
};

}  // namespace cvocl::test
