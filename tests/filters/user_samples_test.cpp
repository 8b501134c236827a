// Each file of samples/kernels against the same effect worked out on the host.

#include <gtest/gtest.h>

#include <complex>
#include <opencv2/imgproc.hpp>

#include "core/test_picture.hpp"
#include "graph/chain.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl {
namespace {

using test::same_pixels;

constexpr Shape kScene{131, 77, 3};
constexpr Tolerance kOneLevel{1};

cv::Mat run_sample(const std::string& stage, const cv::Mat& input, FrameTime time = {},
                   const std::vector<Port>& pictures = {}) {
  const Graph graph =
      bind_chain(parse_chain("samples/kernels/" + stage), Shape::of(input), shapes_of(pictures));
  return result_of(*make_executor(Backend::tuned, graph, &test::device()), input, time, pictures);
}

template <class Pixel, class At>
cv::Mat drawn(const At& at) {
  cv::Mat_<Pixel> image(kScene.size());
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x) image(y, x) = at(x, y);
  }
  return image;
}

cv::Vec3d fetch(const cv::Mat& image, int x, int y) {
  return image.at<cv::Vec3b>(std::clamp(y, 0, image.rows - 1), std::clamp(x, 0, image.cols - 1));
}

cv::Point2d from_middle(int x, int y) {
  return {x - (kScene.width - 1) / 2.0, y - (kScene.height - 1) / 2.0};
}

class SampleKernel : public testing::Test {
 protected:
  const cv::Mat input_ = test_picture(kScene);
};

TEST_F(SampleKernel, Vignette) {
  const cv::Mat expected = drawn<cv::Vec3b>([&](int x, int y) {
    const double outward = cv::norm(from_middle(x, y)) / std::hypot(kScene.width / 2.0, kScene.height / 2.0);
    const double t = std::max(0.0, (outward - 0.3) / 0.7);
    return fetch(input_, x, y) * (1 - 0.6 * t * t * (3 - 2 * t));
  });
  EXPECT_TRUE(same_pixels(run_sample("vignette.cl:strength=0.6", input_), expected, kOneLevel));
}

TEST_F(SampleKernel, Emboss) {
  const cv::Matx33f taps(-2, -1, 0, -1, 0, 1, 0, 1, 2);
  cv::Mat relief;
  cv::filter2D(input_, relief, CV_32F, taps * 0.5, {-1, -1}, 127.5, cv::BORDER_REPLICATE);
  cv::cvtColor(relief, relief, cv::COLOR_RGB2GRAY);
  relief.convertTo(relief, CV_8U);
  EXPECT_TRUE(same_pixels(run_sample("emboss.cl", input_), relief, kOneLevel));
}

TEST_F(SampleKernel, Blend) {
  const cv::Mat other = test_picture({50, 40, 3, Depth::u16}, 2);
  cv::Mat stretched;
  cv::Mat expected;
  cv::resize(other, stretched, kScene.size(), 0, 0, cv::INTER_LINEAR);
  cv::addWeighted(input_, 0.75, stretched, 0.25 / 257, 0, expected, CV_8U);
  EXPECT_TRUE(same_pixels(run_sample("blend.cl:b.png:0.25", input_, {}, {{other}}), expected, kOneLevel));
}

TEST_F(SampleKernel, ChromaKey) {
  const cv::Mat colours = (cv::Mat3b(1, 4) << cv::Vec3b(0, 255, 0), cv::Vec3b(20, 200, 30),
                           cv::Vec3b(220, 170, 140), cv::Vec3b(0, 0, 255));
  const auto with_alphas = [&](const cv::Matx<uchar, 1, 4>& alphas) {
    cv::Mat rgba;
    cv::merge(std::vector{colours, cv::Mat(alphas)}, rgba);
    return rgba;
  };
  EXPECT_TRUE(same_pixels(run_sample("chroma_key.cl", colours), with_alphas({0, 0, 255, 255})));
  EXPECT_TRUE(same_pixels(run_sample("chroma_key.cl:key=0/0/1", colours), with_alphas({255, 255, 255, 0})));
}

TEST_F(SampleKernel, Ripple) {
  for (const float time : {0.0F, 0.3F}) {
    const cv::Mat expected = drawn<cv::Vec3b>([&](int x, int y) {
      const double away = cv::norm(from_middle(x, y));
      const cv::Point2d at =
          cv::Point2d(x, y) +
          from_middle(x, y) * (6 * std::sin(CV_2PI * (away / 48 - time)) / std::max(away, 1.0));
      const cv::Point corner(cvFloor(at.x), cvFloor(at.y));
      cv::Vec3d sum;
      for (const cv::Point& near :
           {corner, corner + cv::Point(1, 0), corner + cv::Point(0, 1), corner + cv::Point(1, 1)}) {
        sum += fetch(input_, near.x, near.y) * (1 - std::abs(near.x - at.x)) * (1 - std::abs(near.y - at.y));
      }
      return sum;
    });
    EXPECT_TRUE(same_pixels(run_sample("ripple.cl", input_, {0, time}), expected, kOneLevel));
  }
}

TEST_F(SampleKernel, Kuwahara) {
  cv::Mat padded;
  cv::copyMakeBorder(input_, padded, 3, 3, 3, 3, cv::BORDER_REPLICATE);
  const cv::Mat expected = drawn<cv::Vec3b>([&](int x, int y) {
    std::map<double, cv::Vec3d> by_variance;
    for (const cv::Point& corner : {cv::Point(0, 0), {3, 0}, {0, 3}, {3, 3}}) {
      cv::Scalar mean;
      cv::Scalar deviation;
      cv::meanStdDev(padded({x + corner.x, y + corner.y, 4, 4}), mean, deviation);
      by_variance.emplace(deviation.dot(deviation), cv::Vec3d(mean[0], mean[1], mean[2]));
    }
    return by_variance.begin()->second;
  });
  // Where two squares are equally calm, rounding decides.
  EXPECT_TRUE(same_pixels(run_sample("kuwahara.cl:3", input_), expected, {1, 0.002}));
}

TEST_F(SampleKernel, Mandelbrot) {
  const cv::Mat expected = drawn<cv::Vec3b>([&](int x, int y) {
    const cv::Point2d c = cv::Point2d(-0.7, 0.2) + from_middle(x, y) * (2.5 / 2 / kScene.height);
    std::complex<double> z;
    int steps = 0;
    for (; steps < 40 && std::norm(z) <= 4; ++steps) z = z * z + std::complex(c.x, c.y);
    const auto wave = [&](double phase) {
      return steps == 40 ? 0 : 127.5 * (1 + std::cos(std::sqrt(steps) * 0.6 + phase));
    };
    return cv::Vec3d(wave(2.2), wave(2.8), wave(3.5));
  });
  // Single precision lets a few points on the boundary escape at another step.
  EXPECT_TRUE(
      same_pixels(run_sample("mandelbrot.cl:-0.7:0.2:zoom=2:iterations=40", input_), expected, {1, 0.002}));
}

TEST_F(SampleKernel, OpenCvSepia) {
  const cv::Mat expected = drawn<cv::Vec3b>([&](int x, int y) {
    const cv::Vec3d rgb = fetch(input_, x, y);
    return 0.2 * rgb + 0.8 * rgb.dot({0.299, 0.587, 0.114}) * cv::Vec3d(1.2, 1, 0.75);
  });
  EXPECT_TRUE(same_pixels(run_sample("opencv_sepia.cl:0.8", input_), expected, kOneLevel));
}

TEST_F(SampleKernel, FfmpegScroll) {
  for (const Shape& shape : {kScene, Shape{131, 77, 2, Depth::u16}, Shape{131, 77, 4, Depth::f32}}) {
    const cv::Mat input = test_picture(shape);
    cv::Mat expected;
    cv::hconcat(input.colRange(12, input.cols), input.colRange(0, 12), expected);
    EXPECT_TRUE(same_pixels(run_sample("ffmpeg_scroll.cl", input, {2}), expected));
  }
}

}  // namespace
}  // namespace cvocl
