// The CUDA module's interface on the CPU. Its "Canny" finds no edges, and its "median" fails.

#include <cstring>
#include <opencv2/imgproc.hpp>
#include <string>

#include "tools/cuda/module.h"

namespace {

cv::Mat result;

const char* prepare_filter(const char* chain, const unsigned char* pixels, int width, int height,
                           int channels, int, int) {
  const std::string name = chain;
  if (name.starts_with("median")) return "NPP returned status -9999";
  const cv::Mat input(height, width, CV_8UC(channels), const_cast<unsigned char*>(pixels));
  result = cv::Mat::zeros(input.size(), input.type());
  if (name.starts_with("sobel")) cv::Sobel(input, result, -1, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
  return nullptr;
}

const char* prepare_matmul(const float* a, const float* b, int side) {
  result =
      cv::Mat(side, side, CV_32F, const_cast<float*>(a)) * cv::Mat(side, side, CV_32F, const_cast<float*>(b));
  return nullptr;
}

const char* run(int count, double* event_ms) {
  if (event_ms != nullptr) *event_ms = 1e-6 * count;
  return nullptr;
}

const char* download(void* to) {
  std::memcpy(to, result.data, result.total() * result.elemSize());
  return nullptr;
}

}  // namespace

const CvoclCuda* cvocl_cuda() {
  static const CvoclCuda kModule{kCvoclCudaInterface,
                                 [](const char*) -> const char* { return nullptr; },
                                 [](const char*, int) { return 1; },
                                 prepare_filter,
                                 prepare_matmul,
                                 run,
                                 download};
  return &kModule;
}
