#include "io/still/png_encoder.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <opencv2/core.hpp>

#include "core/text.hpp"
#include "io/interrupt.hpp"
#include "io/still/metadata.hpp"
#include "io/still/png_chunks.hpp"

namespace cvocl {
namespace {

struct Packing {
  PngFilter filter = PngFilter::none;
  int level = 0;
};

constexpr int kQuickLevel = 1;
constexpr int kThoroughLevel = 6;
constexpr Packing kPlainPacking{PngFilter::none, kThoroughLevel};
/// Photographs rarely shrink by this factor, and graphics nearly always.
constexpr std::size_t kShrinkageOfGraphics = 8;

/// Row `y` in the file's byte order, which for 16 bits is made in `room`.
cv::Mat stored_row(const cv::Mat& pixels, int y, cv::Mat& room) {
  const int samples = pixels.cols * pixels.channels();
  if (pixels.depth() == CV_8U) return pixels.row(y).reshape(1);
  room.create(1, 2 * samples, CV_8U);
  const auto* from = pixels.ptr<std::uint16_t>(y);
  unsigned char* to = room.data;
  for (std::ptrdiff_t i = 0; i < samples; ++i) {
    const std::uint16_t sample = from[i];
    to[2 * i] = sample >> 8;
    to[2 * i + 1] = sample & 0xFF;
  }
  return room;
}

/// Its memory is not cleared, and so costs only as much as is written.
cv::Mat deflated(const cv::Mat& bytes, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  cv::Mat room(1, static_cast<int>(libdeflate_zlib_compress_bound(compressor.get(), bytes.total())), CV_8U);
  const std::size_t size =
      libdeflate_zlib_compress(compressor.get(), bytes.data, bytes.total(), room.data, room.total());
  return room.colRange(0, static_cast<int>(size));
}

/// The given rows, each behind its filter's number. `filter` is none, sub or up.
cv::Mat filtered_rows(const cv::Mat& pixels, std::span<const int> rows, PngFilter filter) {
  const std::size_t pixel_bytes = pixels.elemSize();
  const std::size_t row_bytes = pixels.cols * pixel_bytes;
  cv::Mat result(static_cast<int>(rows.size()), static_cast<int>(row_bytes + 1), CV_8U);
  cv::Mat room;
  cv::Mat room_above;
  for (int i = 0; i < result.rows; ++i) {
    const unsigned char* row = stored_row(pixels, rows[i], room).data;
    *result.ptr(i) = static_cast<unsigned char>(filter);
    unsigned char* to = result.ptr(i) + 1;
    if (filter == PngFilter::sub) {
      std::copy_n(row, pixel_bytes, to);
      std::transform(row + pixel_bytes, row + row_bytes, row, to + pixel_bytes, std::minus<unsigned char>());
    } else if (filter == PngFilter::up && rows[i] > 0) {
      std::transform(row, row + row_bytes, stored_row(pixels, rows[i] - 1, room_above).data, to,
                     std::minus<unsigned char>());
    } else {
      std::copy_n(row, row_bytes, to);
    }
  }
  return result;
}

/// Tries the choices on a few rows. A photograph wants differences, and gains little from a longer search.
/// Text and graphics repeat exactly, which differences hide, and there the longer search is quick.
Packing choose_packing(const cv::Mat& pixels) {
  constexpr int kPairsOfRows = 12;
  std::vector<int> rows;
  for (int pair = 0; pair < kPairsOfRows; ++pair) {
    const int middle = pixels.rows * (2 * pair + 1) / (2 * kPairsOfRows);
    for (const int y : {middle, middle + 1}) {
      if (y < pixels.rows && (rows.empty() || y > rows.back())) rows.push_back(y);
    }
  }
  const auto size_with = [&](Packing packing) {
    return deflated(filtered_rows(pixels, rows, packing.filter), packing.level).total();
  };
  const std::size_t with_sub = size_with({PngFilter::sub, kQuickLevel});
  const std::size_t with_up = size_with({PngFilter::up, kQuickLevel});
  Packing differences{with_sub < with_up ? PngFilter::sub : PngFilter::up, kQuickLevel};
  std::size_t size = std::min(with_sub, with_up);
  if (size < rows.size() * pixels.cols * pixels.elemSize() / kShrinkageOfGraphics) {
    differences.level = kThoroughLevel;
    size = size_with(differences);
  }
  // So few rows hide many repeats, so differences must win clearly.
  return size * 10 < size_with(kPlainPacking) * 9 ? differences : kPlainPacking;
}

cv::Mat packed(const cv::Mat& pixels) {
  std::vector<int> rows(pixels.rows);
  std::iota(rows.begin(), rows.end(), 0);
  const auto packed_with = [&](Packing packing) {
    throw_if_interrupted();
    return deflated(filtered_rows(pixels, rows, packing.filter), packing.level);
  };
  const Packing chosen = choose_packing(pixels);
  cv::Mat stream = packed_with(chosen);
  if (chosen.filter == PngFilter::none || stream.total() > Shape::of(pixels).bytes() / kShrinkageOfGraphics)
    return stream;
  // In graphics a few rows can mislead by a third.
  const cv::Mat plain = packed_with(kPlainPacking);
  return plain.total() < stream.total() ? plain : stream;
}

std::string whole_chunk(std::string_view name, const std::string& data) {
  const PngChunk chunk{name, bytes_of(data)};
  return png_chunk_head(chunk) + data + png_chunk_tail(chunk);
}

/// All of the model that precedes its pixel, for an image of another size.
std::string resized_png_head(const std::string& model, cv::Size size) {
  std::string head(kPngSignature);
  for (const PngChunk& chunk : png_chunks(bytes_of(model))) {
    if (chunk.name == "IDAT") break;
    std::string data(chunk.data.begin(), chunk.data.end());
    if (chunk.name == "IHDR")
      data.replace(0, 8, big_endian_bytes(size.width) + big_endian_bytes(size.height));
    head += whole_chunk(chunk.name, chunk.name == "eXIf" ? resized_exif(data, size) : data);
  }
  return head;
}

}  // namespace

std::string png_model(const vips::VImage& image, bool strip) {
  return taken_blob(first_pixel(image).pngsave_buffer(vips::VImage::option()->set("strip", strip)));
}

void write_png(const cv::Mat& pixels, const std::string& model, OutputFile& file) {
  const cv::Mat stream = packed(pixels);

  // Some readers refuse a chunk of several megabytes.
  constexpr std::size_t kChunkBytes = 1 << 20;
  std::string between = resized_png_head(model, pixels.size());
  for (std::size_t at = 0; at < stream.total(); at += kChunkBytes) {
    const PngChunk chunk{"IDAT", {stream.data + at, std::min(kChunkBytes, stream.total() - at)}};
    between += png_chunk_head(chunk);
    file.write(between.data(), between.size());
    file.write(chunk.data.data(), chunk.data.size());
    between = png_chunk_tail(chunk);
  }
  between += whole_chunk("IEND", "");
  file.write(between.data(), between.size());
}

}  // namespace cvocl
