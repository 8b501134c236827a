#pragma once

// What the files of this folder share about libvips. Nothing outside it includes this.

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

}  // namespace cvocl
