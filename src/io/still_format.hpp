#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/shape.hpp"
#include "io/names.hpp"

namespace cvocl {

/// A format that cvocl writes, and what it can hold.
struct StillFormat {
  enum class Alpha { none, on_or_off, full };
  enum class Pages { one, document, animation };

  /// "JPEG"
  std::string_view name;
  /// In lower case with no dot, the usual one first.
  std::vector<std::string_view> extensions;
  /// The libvips operation.
  const char* saver = nullptr;
  Depth deepest = Depth::u8;
  Alpha alpha = Alpha::none;
  Pages pages = Pages::one;
  bool holds_profile = false;
  bool holds_exif = false;
  /// Whether it holds gray as gray, not as three equal channels.
  bool holds_gray = true;
  int longest_side = 10'000'000;
};

const std::vector<StillFormat>& still_formats();

/// By an extension such as "jpg" or ".TIFF". Throws UsageError with the choices.
const StillFormat& find_format(std::string_view extension);

/// The format that a path's extension names, or null.
const StillFormat* format_of_path(const std::string& path);

/// For an extension of a format that cvocl only reads, the one to write in its place. Otherwise null.
const StillFormat* substitute_format(const std::string& path);

}  // namespace cvocl
