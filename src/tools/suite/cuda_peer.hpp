#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

#include "core/shape.hpp"
#include "tools/batches.hpp"

struct CvoclCuda;

namespace cvocl::tools {

/// NPP and cuBLAS, through the module of cuda/module.h. It holds one piece of work at a time.
/// Failures are thrown as DeviceError.
class CudaPeer {
 public:
  /// Loads the module, and chooses the CUDA device that has this OpenCL device's name.
  CudaPeer(const std::string& module_path, const std::string& device_name);

  [[nodiscard]] bool has_filter(const std::string& chain, const Shape& input) const;
  [[nodiscard]] Batch prepare_filter(const std::string& chain, const cv::Mat& input, cv::Size output) const;
  [[nodiscard]] Batch prepare_matmul(const cv::Mat& a, const cv::Mat& b) const;
  /// The latest result, which has the size and type of `like`.
  [[nodiscard]] cv::Mat download(const cv::Mat& like) const;

 private:
  [[nodiscard]] Batch batch() const;

  const CvoclCuda* module_ = nullptr;
};

}  // namespace cvocl::tools
