#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <string>

#include "io/still/libvips.hpp"

namespace cvocl {

/// What libvips writes for some metadata into a file of one pixel, which is worked out once.
struct Model {
  std::once_flag once;
  /// None where the pixels need more than their codec.
  std::optional<std::string> bytes;
};

/// For gray and colour, with the metadata and stripped.
using Models = std::array<std::array<Model, 2>, 2>;

struct StillMetadata {
  /// One pixel that carries the fields, so that the file itself can close.
  vips::VImage fields;
  mutable Models jpeg_models;
};

/// What stays true of `image` once it is upright and filtered: no orientation, and no preview of old pixels.
Metadata lasting_metadata(const vips::VImage& image, bool transposed);

/// `image` with the fields and the resolution of `metadata`.
vips::VImage with_metadata(const vips::VImage& image, const StillMetadata& metadata);

/// `image` with no EXIF, XMP or IPTC data. The WebP saver of libvips 8.14 writes them even when told to
/// strip.
vips::VImage without_descriptions(const vips::VImage& image);

}  // namespace cvocl
