#include "codecs/jpeg/file_format.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "codecs/jpeg/huffman.hpp"
#include "codecs/jpeg/markers.hpp"
#include "io/still.hpp"

namespace cvocl::jpeg {
namespace {

/// T.81, tables K.1 and K.2, in zigzag order as far as they differ from 99.
constexpr std::array<unsigned char, 64> kLumaQuantisers{
    16, 11,  12, 14, 12, 10, 16,  14,  13,  14, 18, 17,  16,  19,  24,  40,  26, 24,  22,  22, 24, 49,
    35, 37,  29, 40, 58, 51, 61,  60,  57,  51, 56, 55,  64,  72,  92,  78,  64, 68,  87,  69, 55, 56,
    80, 109, 81, 87, 95, 98, 103, 104, 103, 62, 77, 113, 121, 112, 100, 120, 92, 101, 103, 99};
constexpr std::array<unsigned char, 15> kChromaQuantisers{17, 18, 18, 24, 21, 24, 47, 26,
                                                          26, 47, 99, 66, 56, 66, 99};

void add_segment(std::string& file, unsigned char marker, const std::vector<int>& head,
                 std::span<const unsigned char> rest = {}) {
  const std::size_t length = 2 + head.size() + rest.size();
  for (const std::size_t byte : {std::size_t{kMarker}, std::size_t{marker}, length / 256, length % 256})
    file += static_cast<char>(byte);
  file.append(head.begin(), head.end()).append(reinterpret_cast<const char*>(rest.data()), rest.size());
}

std::string file_head(const Shape& shape, int quality, std::string_view segments) {
  std::string file{static_cast<char>(kMarker), static_cast<char>(kStartOfImage)};
  file += segments;
  const int tables = shape.has_colour() ? 2 : 1;
  const Quantisers quantisers = quantisers_for(quality);
  for (int table = 0; table < tables; ++table) add_segment(file, kQuantisers, {table}, quantisers[table]);

  std::vector frame{
      8, shape.height / 256, shape.height % 256, shape.width / 256, shape.width % 256, shape.channels};
  std::vector scan{shape.channels};
  for (int component = 0; component < shape.channels; ++component) {
    const int table = std::min(component, 1);
    frame.insert(frame.end(),
                 {component + 1, 0x11 * (component == 0 ? chroma_factor(shape, quality) : 1), table});
    scan.insert(scan.end(), {component + 1, 0x11 * table});
  }
  scan.insert(scan.end(), {0, 63, 0});
  add_segment(file, kBaselineFrame, frame);
  for (int table = 0; table < tables; ++table) {
    add_segment(file, kHuffmanTables, {table}, standard_huffman(false, table == 1));
    add_segment(file, kHuffmanTables, {0x10 + table}, standard_huffman(true, table == 1));
  }
  add_segment(file, kStartOfScan, scan);
  return file;
}

}  // namespace

Quantisers quantisers_for(int quality) {
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  const auto scaled = [&](int base) { return std::clamp((base * percent + 50) / 100, 1, 255); };
  Quantisers tables{};
  for (std::size_t i = 0; i < 64; ++i) {
    tables[0][i] = scaled(kLumaQuantisers[i]);
    tables[1][i] = scaled(kChromaQuantisers[std::min(i, kChromaQuantisers.size() - 1)]);
  }
  return tables;
}

int chroma_factor(const Shape& shape, int quality) {
  return shape.has_colour() && quality < kFullChromaQuality ? 2 : 1;
}

std::string_view assemble_file(const Shape& shape, int quality, std::string_view segments,
                               std::span<const unsigned char> scan, std::string& room) {
  const std::string head = file_head(shape, quality, segments);
  // Few bytes need stuffing, but all may.
  if (room.size() < head.size() + 2 * scan.size() + 2) room.resize(head.size() + 2 * scan.size() + 2);
  char* to = std::ranges::copy(head, room.data()).out;
  for (const unsigned char *from = scan.data(), *end = from + scan.size(); from < end;) {
    const auto* marker = static_cast<const unsigned char*>(std::memchr(from, kMarker, end - from));
    const std::size_t run = (marker == nullptr ? end : marker + 1) - from;
    std::memcpy(to, from, run);
    from += run;
    to += run;
    if (marker != nullptr) *to++ = 0;
  }
  *to++ = static_cast<char>(kMarker);
  *to++ = static_cast<char>(kEndOfImage);
  return {room.data(), to};
}

}  // namespace cvocl::jpeg
