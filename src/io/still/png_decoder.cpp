#include "io/still/png_decoder.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "io/interrupt.hpp"
#include "io/still/libvips.hpp"
#include "io/still/png_chunks.hpp"

namespace cvocl {
namespace {

/// Each pixel waits for the one before it, so only its own bytes can be worked on at once.
constexpr std::size_t kLanes = 8;
using Lanes = std::int16_t __attribute__((vector_size(2 * kLanes)));
using ByteLanes = unsigned char __attribute__((vector_size(kLanes)));

Lanes lanes_at(const unsigned char* bytes) {
  ByteLanes lanes;
  std::memcpy(&lanes, bytes, kLanes);
  return __builtin_convertvector(lanes, Lanes);
}

Lanes magnitude(Lanes lanes) {
  const Lanes negated = -lanes;
  return lanes > negated ? lanes : negated;
}

/// The neighbour that lies nearest to left + above - corner.
Lanes paeth_guess(Lanes left, Lanes above, Lanes corner) {
  const Lanes to_left = magnitude(above - corner);
  const Lanes to_above = magnitude(left - corner);
  const Lanes to_corner = magnitude(left + above - corner - corner);
  const Lanes to_other = to_above < to_corner ? to_above : to_corner;
  return to_left > to_other ? (to_above > to_corner ? corner : above) : left;
}

template <std::size_t kPixelBytes, class Guess>
void add_guesses(std::span<unsigned char> row, const unsigned char* row_above, const Guess& guess) {
  Lanes left{};
  Lanes corner{};
  for (std::size_t at = 0; at < row.size(); at += kPixelBytes) {
    const Lanes above = lanes_at(row_above + at);
    left = (lanes_at(&row[at]) + guess(left, above, corner)) & 0xFF;
    corner = above;
    const auto bytes = __builtin_convertvector(left, ByteLanes);
    std::memcpy(&row[at], &bytes, kPixelBytes);
  }
}

/// Reads up to kLanes bytes beyond both rows. False for an unknown filter.
template <std::size_t kPixelBytes>
bool unfilter(PngFilter filter, std::span<unsigned char> row, const unsigned char* row_above) {
  switch (filter) {
    case PngFilter::none:
      return true;
    case PngFilter::sub:
      add_guesses<kPixelBytes>(row, row_above, [](Lanes left, Lanes, Lanes) { return left; });
      return true;
    case PngFilter::up:
      std::transform(row.begin(), row.end(), row_above, row.begin(), std::plus<unsigned char>());
      return true;
    case PngFilter::average:
      add_guesses<kPixelBytes>(row, row_above,
                               [](Lanes left, Lanes above, Lanes) { return (left + above) >> 1; });
      return true;
    case PngFilter::paeth:
      add_guesses<kPixelBytes>(row, row_above, [](Lanes left, Lanes above, Lanes corner) {
        return paeth_guess(left, above, corner);
      });
      return true;
  }
  return false;
}

bool describes_plainly(const PngChunk& header, const Shape& shape) {
  constexpr std::array<char, 4> kColourTypes{0, 4, 2, 6};
  const char bits = shape.depth == Depth::u8 ? 8 : 16;
  const std::string plain = big_endian_bytes(shape.width) + big_endian_bytes(shape.height) +
                            std::string{bits, kColourTypes.at(shape.channels - 1), 0, 0, 0};
  return header.name == "IHDR" &&
         plain == std::string_view(reinterpret_cast<const char*>(header.data.data()), header.data.size());
}

/// The data of the IDAT chunks, joined. Empty unless they lie together, and the file's end is in order.
std::vector<unsigned char> pixel_stream(std::span<const PngChunk> chunks) {
  const auto is_pixels = [](const PngChunk& chunk) { return chunk.name == "IDAT"; };
  const auto is_optional = [](const PngChunk& chunk) { return chunk.name[0] >= 'a' && chunk.name[0] <= 'z'; };
  if (chunks.back().name != "IEND" || !std::ranges::all_of(chunks, &PngChunk::matches_checksum)) return {};
  const auto first = std::find_if(chunks.begin(), chunks.end() - 1, is_pixels);
  const auto end = std::find_if_not(first, chunks.end() - 1, is_pixels);
  if (!std::all_of(end, chunks.end() - 1, is_optional)) return {};
  std::vector<unsigned char> stream;
  stream.reserve(end->data.data() - first->data.data());
  for (const PngChunk& chunk : std::span(first, end))
    stream.insert(stream.end(), chunk.data.begin(), chunk.data.end());
  return stream;
}

bool inflates_to(const std::vector<unsigned char>& stream, const cv::Mat& bytes) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  return !stream.empty() &&
         libdeflate_zlib_decompress(decompressor.get(), stream.data(), stream.size(), bytes.data,
                                    bytes.total(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// Rows of bytes as pixels, which for 16 bits are made in `room`.
cv::Mat as_pixels(const cv::Mat& rows, const Shape& shape, cv::Mat& room) {
  if (shape.depth == Depth::u8) return {rows.rows, shape.width, shape.cv_type(), rows.data, rows.step};
  room.create(rows.rows, shape.width, shape.cv_type());
  const std::ptrdiff_t samples = rows.cols / 2;
  for (int y = 0; y < rows.rows; ++y) {
    const unsigned char* from = rows.ptr(y);
    auto* to = room.ptr<std::uint16_t>(y);
    for (std::ptrdiff_t i = 0; i < samples; ++i) to[i] = from[2 * i] << 8 | from[2 * i + 1];
  }
  return room;
}

}  // namespace

bool decode_plain_png(std::span<const unsigned char> file, const Shape& shape,
                      const std::function<void(cv::Mat band, int top)>& take) {
  if (shape.bytes() > kMostBytesForLibdeflate) return false;
  const std::vector<PngChunk> chunks = png_chunks(file);
  if (chunks.empty() || !describes_plainly(chunks.front(), shape)) return false;

  const int pixel_bytes = CV_ELEM_SIZE(shape.cv_type());
  const int row_bytes = shape.width * pixel_bytes;
  // A row of zeros lies above the first.
  cv::Mat room(1, (shape.height + 1) * (row_bytes + 1) + static_cast<int>(kLanes), CV_8U);
  cv::Mat rows(shape.height + 1, row_bytes + 1, CV_8U, room.data);
  std::fill_n(room.data, rows.cols, 0);
  std::fill_n(room.data + rows.total(), kLanes, 0);
  if (!inflates_to(pixel_stream(chunks), rows.rowRange(1, rows.rows))) return false;

  constexpr std::array kUnfilters{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>,
                                  unfilter<5>, unfilter<6>, unfilter<7>, unfilter<8>};
  cv::Mat band;
  for (int top = 0; top < shape.height; top += kBandRows) {
    throw_if_interrupted();
    const cv::Range range(top + 1, std::min(top + kBandRows, shape.height) + 1);
    for (int y = range.start; y < range.end; ++y) {
      const std::span row(rows.ptr(y) + 1, row_bytes);
      if (!kUnfilters.at(pixel_bytes - 1)(PngFilter{*rows.ptr(y)}, row, rows.ptr(y - 1) + 1)) return false;
    }
    take(as_pixels(rows(range, {1, rows.cols}), shape, band), top);
  }
  return true;
}

}  // namespace cvocl
