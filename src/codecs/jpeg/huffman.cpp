#include "codecs/jpeg/huffman.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace cvocl::jpeg {
namespace {

constexpr unsigned kZeroRun = 0xF0;

/// Calls `take(index, code, length)` for each symbol.
template <class Take>
void for_each_code(HuffmanSpec spec, const Take& take) {
  unsigned code = 0;
  int index = 0;
  for (int length = 1; length <= kLongestCode; ++length, code *= 2) {
    for (int left = spec[length - 1]; left > 0; --left) take(index++, code++, length);
  }
}

/// Annex K lists the symbols with codes of 16 bits last, and in order.
std::vector<unsigned char> with_remaining_ac_symbols(std::vector<unsigned char> spec) {
  for (int symbol = 0; symbol < 256; ++symbol) {
    const bool is_listed = std::find(spec.begin() + kLongestCode, spec.end(), symbol) != spec.end();
    if (!is_listed && symbol % 16 >= 1 && symbol % 16 <= 10) spec.push_back(symbol);
  }
  return spec;
}

}  // namespace

HuffmanSpec standard_huffman(bool is_ac, bool is_chroma) {
  static const std::array<std::vector<unsigned char>, 4> kSpecs{
      {{0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
       {0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
       with_remaining_ac_symbols({0,    2,    1,    3,    3,    2,    4,    3,    5,    5,    4,
                                  4,    0,    0,    1,    125,  0x01, 0x02, 0x03, 0x00, 0x04, 0x11,
                                  0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51, 0x61, 0x07, 0x22,
                                  0x71, 0x14, 0x32, 0x81, 0x91, 0xA1, 0x08, 0x23, 0x42, 0xB1, 0xC1,
                                  0x15, 0x52, 0xD1, 0xF0, 0x24, 0x33, 0x62, 0x72, 0x82}),
       with_remaining_ac_symbols({0,    2,    1,    2,    4,    4,    3,    4,    7,    5,    4,    4,
                                  0,    1,    2,    119,  0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21,
                                  0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61, 0x71, 0x13, 0x22, 0x32, 0x81,
                                  0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1, 0x09, 0x23, 0x33, 0x52, 0xF0,
                                  0x15, 0x62, 0x72, 0xD1, 0x0A, 0x16, 0x24, 0x34, 0xE1, 0x25, 0xF1})}};
  return kSpecs[(is_ac ? 2 : 0) + (is_chroma ? 1 : 0)];
}

bool is_valid_huffman(HuffmanSpec spec, bool is_ac) {
  bool is_valid = true;
  for_each_code(spec, [&](int index, unsigned code, int length) {
    // No code is all ones.
    is_valid &= code + 1 < 1U << length && (is_ac || spec[kLongestCode + index] < 16);
  });
  return is_valid;
}

void fill_codes(HuffmanSpec spec, std::span<std::uint32_t> codes) {
  for_each_code(spec, [&](int index, unsigned code, int length) {
    codes[spec[kLongestCode + index]] = code << 5 | length;
  });
}

DecodingTable::DecodingTable(HuffmanSpec spec, bool is_ac) {
  for_each_code(spec, [&](int index, unsigned code, int length) {
    const unsigned symbol = spec[kLongestCode + index];
    const unsigned size = symbol % 16;
    const unsigned advance = !is_ac ? 1 : size != 0 || symbol == kZeroRun ? symbol / 16 + 1 : 64;
    symbols[index] = length | size << 5 | advance << 9;
    if (length > kShortBits) {
      shifts[length - kShortBits - 1] = (index - code) % 256;
    } else {
      std::fill_n(&short_codes[code << (kShortBits - length)], 1 << (kShortBits - length), symbols[index]);
    }
  });
  unsigned end = 0;
  for (int length = 1; length <= kLongestCode; ++length) {
    end += spec[length - 1] << (kLongestCode - length);
    if (length > kShortBits) limits[length - kShortBits - 1] = end;
  }
}

unsigned DecodingTable::look_up(unsigned bits) const {
  if (const unsigned entry = short_codes[bits >> (kLongestCode - kShortBits)]) return entry;
  for (int longer = 0; longer < kLongestCode - kShortBits; ++longer) {
    if (bits < limits[longer])
      return symbols[((bits >> (kLongestCode - kShortBits - 1 - longer)) + shifts[longer]) % 256];
  }
  return kNoCode;
}

std::string DecodingTable::defines() {
  constexpr std::size_t kEntry = sizeof(std::uint16_t);
  return fmt::format(
      "#define SHORT_BITS {}\n#define NO_CODE {}\n#define SYMBOLS {}\n#define LIMITS {}\n#define SHIFTS {}\n"
      "#define TABLE_ENTRIES {}\n",
      kShortBits, kNoCode, offsetof(DecodingTable, symbols) / kEntry,
      offsetof(DecodingTable, limits) / kEntry, offsetof(DecodingTable, shifts) / kEntry,
      sizeof(DecodingTable) / kEntry);
}

}  // namespace cvocl::jpeg
