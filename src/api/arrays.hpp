#pragma once

// The caller's images, whichever of OpenCV's classes they come in.

#include <opencv2/core/mat.hpp>

#include "core/shape.hpp"

namespace cvocl::api {

/// A reference to the pixels of a Mat or a UMat, which keeps them alive when the caller's is reallocated.
class Array {
 public:
  /// Throws UsageError for what is no image, or is a UMat of another context than the calling thread's.
  static Array input(cv::InputArray src);
  /// Allocates `dst` unless it has this shape. Throws UsageError, before any change, if it cannot take one.
  static Array output(cv::OutputArray dst, const Shape& shape);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// False for a UMat that was made while OpenCL was off, which is host memory.
  [[nodiscard]] bool on_device() const { return umat_.u != nullptr && umat_.u->handle != nullptr; }
  [[nodiscard]] const cv::UMat& umat() const { return umat_; }
  /// The pixels on the host, in a header that is valid while this lives. It maps a UMat.
  cv::Mat on_host();

  /// Throws UsageError if a Mat from UMat::getMat has the pixels, since the device then may not.
  void require_unmapped() const;

 private:
  Array(cv::InputArray image, const char* name);

  const char* name_;
  Shape shape_;
  cv::UMat umat_;
  /// After `umat_`, since OpenCV aborts when a UMat dies before its mapping.
  cv::Mat mat_;
};

}  // namespace cvocl::api
