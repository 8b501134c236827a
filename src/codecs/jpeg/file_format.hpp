#pragma once

// The JPEG files that cvocl writes: one baseline scan with the standard Huffman tables.

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "core/shape.hpp"

namespace cvocl::jpeg {

/// For luma and for chroma, in zigzag order.
using Quantisers = std::array<std::array<unsigned char, 64>, 2>;
Quantisers quantisers_for(int quality);

/// How many pixels across and down a chroma sample stands for.
int chroma_factor(const Shape& shape, int quality);

/// The whole file around a scan that has no stuffing yet. `segments` are from jpeg_segments(). The result
/// lies in `room`, which grows as needed.
std::string_view assemble_file(const Shape& shape, int quality, std::string_view segments,
                               std::span<const unsigned char> scan, std::string& room);

}  // namespace cvocl::jpeg
