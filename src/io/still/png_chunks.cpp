#include "io/still/png_chunks.hpp"

#include <libdeflate.h>

#include "core/text.hpp"

namespace cvocl {
namespace {

std::uint32_t checksum_of(const PngChunk& chunk) {
  const std::uint32_t of_name = libdeflate_crc32(0, chunk.name.data(), chunk.name.size());
  // A null pointer would start the sum anew.
  return chunk.data.empty() ? of_name : libdeflate_crc32(of_name, chunk.data.data(), chunk.data.size());
}

}  // namespace

bool PngChunk::matches_checksum() const {
  return big_endian({data.data() + data.size(), 4}) == checksum_of(*this);
}

std::vector<PngChunk> png_chunks(std::span<const unsigned char> file) {
  std::vector<PngChunk> chunks;
  for (std::size_t at = kPngSignature.size(); at + 12 <= file.size();) {
    const std::size_t size = big_endian(file.subspan(at, 4));
    if (size > file.size() - at - 12) break;
    chunks.push_back({{reinterpret_cast<const char*>(&file[at + 4]), 4}, file.subspan(at + 8, size)});
    if (chunks.back().name == "IEND") break;
    at += 12 + size;
  }
  return chunks;
}

std::string png_chunk_head(const PngChunk& chunk) {
  return big_endian_bytes(chunk.data.size()).append(chunk.name);
}

std::string png_chunk_tail(const PngChunk& chunk) {
  return big_endian_bytes(checksum_of(chunk));
}

std::string whole_png_chunk(std::string_view name, const std::string& data) {
  const PngChunk chunk{name, bytes_of(data)};
  return png_chunk_head(chunk) + data + png_chunk_tail(chunk);
}

std::uint32_t big_endian(std::span<const unsigned char> bytes) {
  std::uint32_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

std::string big_endian_bytes(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

}  // namespace cvocl
