#pragma once

// The caller's images, whichever of OpenCV's classes they come in.

#include <opencv2/core/mat.hpp>
#include <string_view>

#include "core/shape.hpp"
#include "runtime/ports.hpp"

namespace cvocl::api {

/// A reference to the pixels of a Mat or a UMat, which keeps them alive when the caller's is reallocated.
class Array {
 public:
  /// Throws UsageError for what is no image, or is a UMat of another context than the calling thread's.
  /// `name` is for messages, and must outlive it.
  static Array input(cv::InputArray image, std::string_view name, ChannelOrder order);
  /// Throws UsageError if `image` cannot take this shape, or has it and is of another context or,
  /// `for_device`, mapped.
  static void check_output(cv::OutputArray image, std::string_view name, const Shape& shape, bool for_device);
  /// Allocates an `image` that has passed that check, unless it has this shape.
  static Array output(cv::OutputArray image, const Shape& shape);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// False for a UMat that was made while OpenCL was off, which is host memory.
  [[nodiscard]] bool on_device() const { return umat_.u != nullptr && umat_.u->handle != nullptr; }
  /// Valid while this lives. Unless it is `for_device`, it is in host memory, for which it maps a UMat.
  Port port(bool for_device);

  /// Throws UsageError if a Mat from UMat::getMat has the pixels, since the device then may not.
  void require_unmapped() const;

 private:
  Array(cv::InputArray image, std::string_view name, const Shape& shape);

  void require_own_context() const;

  std::string_view name_;
  Shape shape_;
  cv::UMat umat_;
  /// After `umat_`, since OpenCV aborts when a UMat dies before its mapping.
  cv::Mat mat_;
};

}  // namespace cvocl::api
