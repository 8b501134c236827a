// Finds the edges of a square with cvocl, and prints how many pixels they have.

#include <cvocl/cvocl.hpp>
#include <iostream>
#include <opencv2/core.hpp>

int main() try {
  cv::Mat picture(480, 640, CV_8UC3, cv::Scalar::all(20));
  picture(cv::Rect(220, 140, 200, 200)).setTo(cv::Scalar(80, 200, 250));

  const cvocl::Chain edges("gray,blur:2,canny:50:150");
  cv::Mat result;
  edges.apply(picture, result);
  std::cout << "cvocl " << cvocl::version() << " found " << cv::countNonZero(result) << " edge pixels\n";
  return cv::countNonZero(result) > 0 ? 0 : 1;
} catch (const cvocl::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
