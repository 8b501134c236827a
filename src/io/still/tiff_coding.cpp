#include "io/still/tiff_coding.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <opencv2/core.hpp>

#include "io/encode_settings.hpp"
#include "io/still/stored_rows.hpp"

namespace cvocl {
namespace {

std::uint16_t compression_named(std::string_view name) {
  static const std::map<std::string_view, std::uint16_t> kCompressions{
      {"none", COMPRESSION_NONE},   {"deflate", COMPRESSION_ADOBE_DEFLATE}, {"lzw", COMPRESSION_LZW},
      {"zstd", COMPRESSION_ZSTD},   {"packbits", COMPRESSION_PACKBITS},     {"jpeg", COMPRESSION_JPEG},
      {"g4", COMPRESSION_CCITTFAX4}};
  return kCompressions.at(name);
}

/// A file that only grows at its end, which is all that libtiff needs until it writes a directory.
TiffAccess access_to_string(std::string& bytes) {
  return {&bytes, [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; },
          [](thandle_t to, void* more, tmsize_t size) {
            static_cast<std::string*>(to)->append(static_cast<const char*>(more), size);
            return size;
          },
          [](thandle_t to, toff_t offset, int whence) -> toff_t {
            return whence == SEEK_SET ? offset : static_cast<std::string*>(to)->size();
          },
          [](thandle_t to) -> toff_t { return static_cast<std::string*>(to)->size(); }};
}

}  // namespace

void drop_tiff(TIFF* tiff) {
  TIFFSetMode(tiff, O_RDONLY);
  TIFFCleanup(tiff);
}

TiffCoding::TiffCoding(const EncoderTask& task)
    : path_(task.path),
      compression_(compression_named(setting_of(task.options.encode, "compression", "deflate"))),
      level_(number_setting(task.options.encode, "level").value_or(6)),
      quality_(task.options.quality),
      tile_(number_setting(task.options.encode, "tile")
                .value_or(is_switched_on(task.options.encode, "pyramid") ? 256 : 0)) {}

cv::Size TiffCoding::piece_size(const Shape& page) const {
  if (is_tiled()) return {tile_, tile_};
  // Larger strips are hardly smaller in the file, and fewer threads can share them.
  const std::size_t strip_bytes = compression_ == COMPRESSION_CCITTFAX4 ? 2 << 20 : 256 << 10;
  const int step = compression_ == COMPRESSION_JPEG ? 16 : 1;
  const auto rows = static_cast<int>(strip_bytes / page.with_size({page.width, 1}).bytes());
  return {page.width, std::min(page.height, std::max(step, rows / step * step))};
}

double TiffCoding::most_bytes(const Shape& page) const {
  constexpr double kDirectoryBytes = 1024;
  const bool can_swell = compression_ == COMPRESSION_LZW || compression_ == COMPRESSION_JPEG;
  const Shape padded = page.with_size(page.size() + cv::Size(tile_, tile_));
  return static_cast<double>(padded.bytes()) * (can_swell ? 1.5 : 1) + kDirectoryBytes;
}

void TiffCoding::set_sample_tags(TIFF* tiff, const Shape& shape, const StoredSamples& samples) const {
  const bool is_signed = shape.depth == Depth::i32 || samples.type != StoredSamples::Type::as_in_frames;
  const bool has_bits = compression_ == COMPRESSION_CCITTFAX4;
  const bool has_ycbcr = compression_ == COMPRESSION_JPEG && shape.has_colour();
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, shape.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, shape.height);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, shape.channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, has_bits ? 1 : 8 * shape.sample_bytes());
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               shape.depth == Depth::f32 ? SAMPLEFORMAT_IEEEFP
               : is_signed               ? SAMPLEFORMAT_INT
                                         : SAMPLEFORMAT_UINT);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression_);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
               has_bits             ? PHOTOMETRIC_MINISWHITE
               : has_ycbcr          ? PHOTOMETRIC_YCBCR
               : shape.has_colour() ? PHOTOMETRIC_RGB
                                    : PHOTOMETRIC_MINISBLACK);
  const std::uint16_t extra = samples.has_spare_channel ? EXTRASAMPLE_UNSPECIFIED : EXTRASAMPLE_UNASSALPHA;
  if (shape.has_alpha()) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &extra);
  if (has_ycbcr) {
    constexpr std::array<float, 6> kFullRange{0, 255, 128, 255, 128, 255};
    const int step = quality_ < kFullChromaQuality ? 2 : 1;
    TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, step, step);
    TIFFSetField(tiff, TIFFTAG_REFERENCEBLACKWHITE, kFullRange.data());
  }
  const bool takes_predictor = compression_ == COMPRESSION_ADOBE_DEFLATE || compression_ == COMPRESSION_LZW ||
                               compression_ == COMPRESSION_ZSTD;
  // tifffile, which most of Python reads with, needs a further package for the floats' predictor.
  if (takes_predictor && shape.sample_bytes() < 4)
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

void TiffCoding::set_tags(TIFF* tiff, const Shape& page, const StoredSamples& samples) const {
  set_sample_tags(tiff, page, samples);
  if (is_tiled()) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, tile_);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, tile_);
  } else {
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, piece_size(page).height);
  }
}

std::string TiffCoding::compressed(const cv::Mat& piece) const {
  cv::Mat pixels = piece;
  if (is_tiled() && piece.size() != cv::Size(tile_, tile_))
    cv::copyMakeBorder(piece, pixels, 0, tile_ - piece.rows, 0, tile_ - piece.cols, cv::BORDER_REPLICATE);
  const cv::Mat stored = compression_ == COMPRESSION_CCITTFAX4 ? ink_bits(pixels) : pixels;
  const std::size_t size = stored.total() * stored.elemSize();
  if (compression_ == COMPRESSION_NONE) return {stored.ptr<char>(), size};

  // A TIFF has one state for its codec, so each piece is the only strip of a file of its own.
  std::string bytes;
  TiffComplaints complaints;
  const std::unique_ptr<TIFF, decltype(&drop_tiff)> tiff(complaints.open("wm", access_to_string(bytes)),
                                                         drop_tiff);
  if (!tiff) fail_to_write(path_, complaints.latest_error);
  set_sample_tags(tiff.get(), Shape::of(pixels), {});
  TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, pixels.rows);
  if (compression_ == COMPRESSION_ADOBE_DEFLATE) TIFFSetField(tiff.get(), TIFFTAG_ZIPQUALITY, level_);
  if (compression_ == COMPRESSION_ZSTD) TIFFSetField(tiff.get(), TIFFTAG_ZSTD_LEVEL, level_);
  if (compression_ == COMPRESSION_JPEG) {
    TIFFSetField(tiff.get(), TIFFTAG_JPEGQUALITY, quality_);
    TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    // Each piece then carries its own tables.
    TIFFSetField(tiff.get(), TIFFTAG_JPEGTABLESMODE, 0);
  }
  const std::size_t header = bytes.size();
  if (TIFFWriteEncodedStrip(tiff.get(), 0, stored.data, static_cast<tmsize_t>(size)) < 0)
    fail_to_write(path_, complaints.latest_error);
  return bytes.substr(header);
}

}  // namespace cvocl
