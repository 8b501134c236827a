#pragma once

// What the name of an input or an output says by itself.

#include <filesystem>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace cvocl {

inline bool is_camera(const std::string& input) {
  return input.starts_with("cam:");
}

inline bool is_test_input(const std::string& input) {
  return input.starts_with("test:");
}

/// For messages, where "-" would say little.
inline std::string input_title(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

inline std::string output_title(const std::string& path) {
  return path == "-" ? "standard output" : path;
}

/// "tiff" for "TIFF" or ".tiff".
inline std::string plain_extension(std::string_view text) {
  return lower_case(text.substr(text.starts_with('.') ? 1 : 0));
}

/// In lower case with no dot.
inline std::string extension_of(const std::string& path) {
  return plain_extension(std::filesystem::path(path).extension().string());
}

}  // namespace cvocl
