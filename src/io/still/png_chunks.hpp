#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cvocl {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

/// libdeflate takes a picture in one piece, and so needs room for about one and a half copies of it. A larger
/// one goes row by row.
constexpr std::size_t kMostBytesForLibdeflate = 128 << 20;

/// The first byte of each row says what its other bytes are differences from.
enum class PngFilter : unsigned char { none, sub, up, average, paeth };

/// In the file it is a size, a name, its data and a checksum.
struct PngChunk {
  std::string_view name;
  std::span<const unsigned char> data;

  [[nodiscard]] bool matches_checksum() const;
};

/// As far as they are whole, and up to IEND. They point into `file`.
std::vector<PngChunk> png_chunks(std::span<const unsigned char> file);

/// What stands in a file before and after a chunk's data.
std::string png_chunk_head(const PngChunk& chunk);
std::string png_chunk_tail(const PngChunk& chunk);
std::string whole_png_chunk(std::string_view name, const std::string& data);

std::uint32_t big_endian(std::span<const unsigned char> bytes);
std::string big_endian_bytes(std::uint32_t number);

}  // namespace cvocl
