#pragma once

// Fixtures are made and checked with libvips itself, so that cvocl's reader and writer never vouch for each
// other.

#include <gtest/gtest.h>

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "io/still/libvips.hpp"
#include "support/scratch.hpp"

namespace cvocl::test {

using vips::VImage;

/// 96x64: red and green above, blue and yellow below.
inline cv::Mat quadrants() {
  cv::Mat image(64, 96, CV_8UC3, cv::Scalar(200, 40, 40));
  image({48, 0, 48, 32}).setTo(cv::Scalar(40, 200, 40));
  image({0, 32, 48, 32}).setTo(cv::Scalar(40, 60, 200));
  image({48, 32, 48, 32}).setTo(cv::Scalar(220, 220, 40));
  return image;
}

inline VImage to_vips(const cv::Mat& pixels) {
  const Shape shape = Shape::of(pixels);
  const bool deep = shape.depth == Depth::u16;
  const VipsInterpretation meaning = shape.has_colour()
                                         ? (deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB)
                                         : (deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W);
  return VImage(vips_image_new_from_memory_copy(pixels.data, shape.bytes(), shape.width, shape.height,
                                                shape.channels, band_format(shape.depth)))
      .copy(VImage::option()->set("interpretation", meaning));
}

inline std::vector<double> pixel_of(const cv::Mat& image, int x, int y) {
  cv::Mat samples;
  image({x, y, 1, 1}).clone().reshape(1).convertTo(samples, CV_64F);
  return samples;
}

class StillTest : public testing::Test {
 protected:
  StillTest() { start_codecs(); }

  /// `name` may end in libvips's [options].
  std::string save(const VImage& image, const std::string& name) const {
    image.write_to_file((folder / name).c_str());
    return folder / name.substr(0, name.find('['));
  }
  /// By cvocl, with the first page only.
  Warnings convert(const std::string& input, const std::string& name,
                   const WriteOptions& options = {}) const {
    const Still still = read_still(input);
    return write_still(folder / name, still.pixels, still.metadata, options);
  }
  [[nodiscard]] VImage load(const std::string& name) const {
    return VImage::new_from_file((folder / name).c_str(), VImage::option()->set("memory", true));
  }

  Scratch folder;
};

}  // namespace cvocl::test
