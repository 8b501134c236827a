// Finds the edges of a square with cvocl: `edges` runs where OpenCV would, and `edges DEVICE` on that device.

#include <cvocl/cvocl.hpp>
#include <iostream>
#include <opencv2/core.hpp>

int main(int argc, char** argv) try {
  if (argc > 1) cvocl::Device::find(argv[1]).bind();

  cv::Mat picture(480, 640, CV_8UC3, cv::Scalar::all(20));
  picture(cv::Rect(220, 140, 200, 200)).setTo(cv::Scalar(80, 200, 250));
  cv::UMat frame;
  picture.copyTo(frame);
  cv::UMat result;

  const cvocl::Chain edges("gray,blur:2,canny:50:150");
  const cvocl::Chain::Backend used = edges.apply(frame, result);

  // In place of cv::dilate(result, result, cv::Mat()).
  cvocl::apply(result, result, "dilate:3");

  const int count = cv::countNonZero(result);
  std::cout << "cvocl " << cvocl::version() << " found " << count << " edge pixels with "
            << (used == cvocl::Chain::Backend::tuned ? "its OpenCL kernels" : "OpenCV's CPU code") << '\n';
  return count > 0 ? 0 : 1;
} catch (const cvocl::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
