#pragma once

// What the versions of libvips, from 8.12 on, do in different ways.

#include "io/still/libvips.hpp"

namespace cvocl::libvips {

inline bool is_from(int minor) {
  return vips_version(0) > 8 || vips_version(1) >= minor;
}

inline bool writes_deep_heif() {
  return is_from(13);
}

/// Before, it wrote a bare codestream, which has no place for colours or descriptions.
inline bool writes_jpeg_2000_files() {
  return is_from(13);
}

/// As for 12 bits, which then span the range of 16.
inline bool moves_jpeg_2000_to_top_bits() {
  return is_from(13);
}

inline bool knows_exif_in_png() {
  return is_from(14);
}

/// What it takes a float alpha to run up to.
inline double opaque_float() {
  return is_from(15) ? 1 : 255;
}

/// Before, each task was handed to a thread of its own.
inline bool queues_tasks() {
  return is_from(16);
}

}  // namespace cvocl::libvips
