#pragma once

// What the device needs to know of a JPEG. Whatever is unusual is left to libjpeg, which has the last word on
// what a file means.

#include <opencv2/core/types.hpp>
#include <string_view>
#include <variant>

#include "codecs/jpeg/huffman.hpp"

namespace cvocl::jpeg {

/// Why the device does not take a file. It completes "it ...".
using Refusal = std::string_view;
constexpr Refusal kDamaged = "is damaged or irregular";

/// Its spans lie in the file's bytes.
struct Header {
  cv::Size size;
  int components = 0;
  /// The blocks in an MCU: of luma, and of each chroma component.
  cv::Size luma;
  cv::Size chroma;
  /// For each component, in zigzag order.
  std::array<std::array<std::uint16_t, 64>, 3> quantisers{};
  /// Two for DC and two for AC, and which of the two each component takes.
  std::array<HuffmanSpec, 4> huffman;
  std::array<int, 3> dc_table{};
  std::array<int, 3> ac_table{};
  /// In MCUs, and all of them where there are no restart markers.
  int interval = 0;
  /// From the scan's first byte to the end of the file.
  std::span<const unsigned char> scan;

  [[nodiscard]] cv::Size mcus() const;
  [[nodiscard]] int blocks_per_mcu() const { return luma.area() + 2 * chroma.area(); }
  [[nodiscard]] std::size_t blocks() const { return std::size_t(mcus().area()) * blocks_per_mcu(); }
  [[nodiscard]] int intervals() const { return (mcus().area() + interval - 1) / interval; }
  [[nodiscard]] int component_of(int block_in_mcu) const;
};

std::variant<Header, Refusal> parse_header(std::span<const unsigned char> file);

}  // namespace cvocl::jpeg
