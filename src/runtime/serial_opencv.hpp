#pragma once

#include <opencv2/core/utility.hpp>

namespace cvocl {

/// While it lives, OpenCV's filters stay on the thread that calls them.
class SerialOpenCv {
 public:
  SerialOpenCv() { cv::setNumThreads(0); }
  ~SerialOpenCv() { cv::setNumThreads(threads_); }
  SerialOpenCv(const SerialOpenCv&) = delete;
  SerialOpenCv& operator=(const SerialOpenCv&) = delete;

 private:
  int threads_ = cv::getNumThreads();
};

}  // namespace cvocl
