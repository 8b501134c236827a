#pragma once

// Huffman tables as a file states them, and as the kernels use them.

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace cvocl::jpeg {

/// As in a DHT segment: how many codes have each length from 1 to 16, and then their symbols.
using HuffmanSpec = std::span<const unsigned char>;
constexpr int kLongestCode = 16;

/// Those of T.81, Annex K.
HuffmanSpec standard_huffman(bool is_ac, bool is_chroma);

/// Whether libjpeg takes it.
bool is_valid_huffman(HuffmanSpec spec, bool is_ac);

/// By symbol: its code above five bits of length.
void fill_codes(HuffmanSpec spec, std::span<std::uint32_t> codes);

/// An entry has five bits for the code's length, four for the number of bits that follow it, and seven for
/// how far it moves the zigzag index.
struct DecodingTable {
  static constexpr int kShortBits = 10;
  static constexpr std::uint16_t kNoCode = kLongestCode | 65 << 9;

  DecodingTable(HuffmanSpec spec, bool is_ac);

  /// For the next 16 bits.
  [[nodiscard]] unsigned look_up(unsigned bits) const;
  /// The same layout as macros, for kernels/jpeg/decode_entropy.cl.
  static std::string defines();

  /// By the first bits, and 0 where the code is longer.
  std::array<std::uint16_t, 1 << kShortBits> short_codes{};
  /// In the order of their codes.
  std::array<std::uint16_t, 256> symbols{};
  /// For each greater length: the least 16 bits that start a yet longer code, and what leads from a code to
  /// its place in `symbols`.
  std::array<std::uint16_t, 8> limits{};
  std::array<std::uint16_t, 8> shifts{};
};

}  // namespace cvocl::jpeg
