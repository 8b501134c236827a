// Follows a square through three frames, with named images, numbers, a kernel in a string and a new value.

#include <cvocl/cvocl.hpp>
#include <iostream>
#include <opencv2/core.hpp>

int main() try {
  cvocl::Chain::Options options;
  options.channels = cvocl::Chain::Channels::rgb;
  options.kernels["gain.cl"] = R"(// @param amount 1 0..4
      float4 color(float4 p, float amount) { return (float4)(p.xyz * amount, p.w); })";
  cvocl::Chain motion("subtract:dark,gain.cl,as:clean,absdiff:@prev.clean,threshold:20,measure:nonzero",
                      options);
  motion.set("gain.amount", 1.5);

  const cv::Mat dark(100, 100, CV_8UC3, cv::Scalar::all(20));
  cv::Mat clean;
  cv::Mat moved;
  for (const int left : {10, 15, 25}) {
    cv::Mat frame = dark.clone();
    frame(cv::Rect(left, 40, 20, 20)).setTo(cv::Scalar(250, 200, 80));

    const auto rows = motion.measure(frame, moved, {{"dark", dark}}, {{"clean", clean}});
    std::cout << rows[0].number("nonzero") << " of the frame changed\n";
  }
} catch (const cvocl::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
