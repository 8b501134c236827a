#include "codecs/jpeg/scan.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "codecs/jpeg/markers.hpp"

namespace cvocl::jpeg {
namespace {

/// Finds where symbols start, as the kernels do, and no values.
class LengthParser {
 public:
  explicit LengthParser(const Header& header)
      : tables_{{{header.huffman[0], false},
                 {header.huffman[1], false},
                 {header.huffman[2], true},
                 {header.huffman[3], true}}} {
    for (int block = 0; block < header.blocks_per_mcu(); ++block) {
      const int component = header.component_of(block);
      blocks_.emplace_back(header.dc_table[component], 2 + header.ac_table[component]);
    }
  }

  /// The state at the end of a whole piece.
  [[nodiscard]] std::uint32_t exit_of(const unsigned char* piece, std::uint32_t entry) const {
    unsigned bit = entry % 32;
    unsigned zigzag = (entry >> 8) % 64;
    std::size_t block = (entry >> 16) % blocks_.size();
    while (bit < 8 * kPieceBytes) {
      const unsigned char* at = piece + bit / 8;
      const unsigned bits = (at[0] << 16 | at[1] << 8 | at[2]) >> (8 - bit % 8) & 0xFFFF;
      const unsigned code = tables_[zigzag == 0 ? blocks_[block].first : blocks_[block].second].look_up(bits);
      bit += code % 32 + (code >> 5) % 16;
      zigzag += code >> 9;
      if (zigzag < 64) continue;
      zigzag = 0;
      if (++block == blocks_.size()) block = 0;
    }
    return (bit - 8 * kPieceBytes) | zigzag << 8 | block << 16;
  }

 private:
  std::array<DecodingTable, 4> tables_;
  /// The DC and the AC table of each block in an MCU.
  std::vector<std::pair<int, int>> blocks_;
};

}  // namespace

std::optional<std::vector<Piece>> unstuff(const Header& header, unsigned char* to) {
  std::vector<Piece> pieces;
  pieces.reserve(header.scan.size() / kPieceBytes + 2);
  const unsigned char* from = header.scan.data();
  const unsigned char* const end = from + header.scan.size();
  const std::uint32_t intervals = header.intervals();
  std::uint32_t written = 0;
  std::uint32_t start = 0;
  for (std::uint32_t interval = 0; interval < intervals;) {
    const auto* marker = static_cast<const unsigned char*>(std::memchr(from, kMarker, end - from));
    if (marker == nullptr || marker + 1 == end) return std::nullopt;
    const bool is_stuffed = marker[1] == 0;
    const std::size_t run = marker - from + (is_stuffed ? 1 : 0);
    std::memcpy(to + written, from, run);
    written += run;
    from = marker + 2;
    if (is_stuffed) continue;

    while (from[-1] == kMarker && from < end) ++from;
    const int expected = interval + 1 == intervals ? kEndOfImage : kFirstRestart + interval % 8;
    // Some cameras end the last interval as they do the others.
    const bool is_last_restart = expected == kEndOfImage && intervals > 1 &&
                                 from[-1] == kFirstRestart + interval % 8 && end - from >= 2 &&
                                 from[0] == kMarker && from[1] == kEndOfImage;
    if ((from[-1] != expected && !is_last_restart) || written == start) return std::nullopt;
    for (; start < written; start += kPieceBytes) pieces.push_back({start, interval});
    start = written;
    ++interval;
  }
  pieces.push_back({written, intervals});
  std::fill_n(to + written, kScanPadding, 0);
  return pieces;
}

std::vector<std::uint32_t> true_entries(const Header& header, const PieceStates* found) {
  const auto scan = std::make_unique_for_overwrite<unsigned char[]>(header.scan.size() + kScanPadding);
  const std::vector<Piece> pieces = unstuff(header, scan.get()).value();
  const LengthParser parser(header);
  std::vector<std::uint32_t> entries(pieces.size() - 1);
  for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
    if (pieces[i + 1].interval != pieces[i].interval) continue;
    entries[i + 1] = found[i].entry == entries[i] ? found[i].exit
                                                  : parser.exit_of(&scan[pieces[i].first_byte], entries[i]);
  }
  return entries;
}

}  // namespace cvocl::jpeg
