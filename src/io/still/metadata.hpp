#pragma once

#include <string>
#include <vector>

#include "io/still/libvips.hpp"

namespace cvocl {

struct StillMetadata {
  /// One pixel that carries the fields, so that the file itself can close.
  vips::VImage fields;
};

/// What stays true of `image` once it is upright and filtered: no orientation, and no preview of old pixels.
Metadata lasting_metadata(const vips::VImage& image, bool transposed);

/// `image` with the fields and the resolution of `metadata`.
vips::VImage with_metadata(const vips::VImage& image, const StillMetadata& metadata);

/// `image` with no EXIF, XMP or IPTC data. The WebP saver of libvips 8.14 writes them even when told to
/// strip.
vips::VImage without_descriptions(const vips::VImage& image);

}  // namespace cvocl
