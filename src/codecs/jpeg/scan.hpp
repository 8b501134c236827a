#pragma once

// The host's part in decoding a scan. kernels/jpeg/decode_entropy.cl explains pieces and states.

#include <optional>
#include <vector>

#include "codecs/jpeg/header.hpp"

namespace cvocl::jpeg {

constexpr unsigned kPieceBytes = 256;
/// Parsers read this far beyond the last piece.
constexpr std::size_t kScanPadding = 16;

struct Piece {
  std::uint32_t first_byte;
  std::uint32_t interval;
};

/// Copies the scan without its stuffed zeros and markers. `to` has room for all of `header.scan` and the
/// padding. The pieces end with one that only marks the end. None if a marker is missing or out of place.
std::optional<std::vector<Piece>> unstuff(const Header& header, unsigned char* to);

/// The states at a piece's start and end.
struct PieceStates {
  std::uint32_t entry;
  std::uint32_t exit;
};

/// The true state at each piece's start, for a scan that the device did not settle: in flat or striped areas
/// a wrong parse can stay wrong. It parses only the pieces that the device started wrongly.
std::vector<std::uint32_t> true_entries(const Header& header, const PieceStates* found);

}  // namespace cvocl::jpeg
