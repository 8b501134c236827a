#pragma once

#include <cstdint>
#include <string>

#include "io/still/libtiff.hpp"
#include "io/still/row_encoder.hpp"

namespace cvocl {

/// Frees a TIFF without writing the directory that it has begun.
void drop_tiff(TIFF* tiff);

/// How the pixels of a written TIFF are cut up and compressed.
class TiffCoding {
 public:
  explicit TiffCoding(const EncoderTask& task);

  [[nodiscard]] std::uint16_t compression() const { return compression_; }
  [[nodiscard]] bool is_tiled() const { return tile_ > 0; }
  /// Of a page's strips or tiles.
  [[nodiscard]] cv::Size piece_size(const Shape& page) const;
  /// What a page can take in the file at worst.
  [[nodiscard]] double most_bytes(const Shape& page) const;
  /// Sets the tags that a decoder needs.
  void set_tags(TIFF* tiff, const Shape& page, const StoredSamples& samples) const;
  /// A strip or tile as the file has it. Any thread may call this. Throws IoError.
  [[nodiscard]] std::string compressed(const cv::Mat& piece) const;

 private:
  void set_sample_tags(TIFF* tiff, const Shape& shape, const StoredSamples& samples) const;

  const std::string& path_;
  std::uint16_t compression_;
  int level_;
  int quality_;
  int tile_;
};

}  // namespace cvocl
