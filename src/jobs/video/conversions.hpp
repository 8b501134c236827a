#pragma once

// The steps between a chain's images and a video's frames.

#include <array>

#include "filters/yuv_layout.hpp"

#include "runtime/executor.hpp"

namespace cvocl {

/// From an image to a frame as `layout` stores it: scaled, converted, and over `background` (RGB, 0..255)
/// where alpha has to go.
ParsedChain steps_to_store(const Shape& image, const PixelLayout& layout,
                           const std::array<int, 3>& background);

/// The same steps on the host, for images of any shape.
class HostConversion {
 public:
  HostConversion(const PixelLayout& layout, const std::array<int, 3>& background)
      : layout_(layout), background_(background) {}

  /// Valid until the next call.
  cv::Mat convert(const cv::Mat& image);

 private:
  PixelLayout layout_;
  std::array<int, 3> background_;
  std::unique_ptr<Executor> executor_;
  Ports ports_;
};

}  // namespace cvocl
