#pragma once

// What the files of this folder share about libvips. Nothing outside it includes this.

// Some builds would bring the macros of libvips 7, such as Rect.
#define VIPS_DISABLE_COMPAT

#include <functional>
#include <string>
#include <vips/vips8>

#include "io/still.hpp"

namespace cvocl {

/// Takes the reason for the latest failure out of libvips's error buffer.
std::string take_vips_error();

inline bool has_field(const vips::VImage& image, const char* name) {
  return image.get_typeof(name) != 0;
}

VipsBandFormat band_format(Depth depth);
/// Of an image with plain samples.
Shape shape_of(const vips::VImage& image);

/// Few enough rows to stay in the cache between a codec and their place.
constexpr int kBandRows = 16;

/// Computes `rows` rows from `first_row` on, a band at a time and on this thread, which spares libvips's
/// thread pool. `top` counts from `first_row`.
void for_each_band(const vips::VImage& image, int first_row, int rows,
                   const std::function<void(cv::Mat band, int top)>& take);

}  // namespace cvocl
