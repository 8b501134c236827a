#pragma once

// JPEG pixels go straight between libjpeg and the frame buffers, since libvips's tile caches and threads add
// a third to the time of a folder. Headers and metadata stay with libvips.

#include <memory>
#include <opencv2/core/mat.hpp>
#include <span>
#include <stdexcept>
#include <string>

#include "io/output_file.hpp"
#include "io/still/libvips.hpp"

namespace cvocl {

class JpegError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Decodes a gray or colour JPEG from the top down. Throws JpegError, for a file that is cut short too.
class JpegDecoder {
 public:
  /// `shrink` is 1, 2, 4 or 8.
  JpegDecoder(std::span<const unsigned char> file, int shrink);
  ~JpegDecoder();
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  [[nodiscard]] int width() const;
  /// Fills `rows`, which has the full width, with the next rows.
  void read(cv::Mat rows);
  /// The first damage that the decoder carried on over, if any.
  [[nodiscard]] const std::string& fault() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// `image` is 8-bit gray or RGB. Throws JpegError, IoError or vips::VError.
void write_jpeg(const vips::VImage& image, const WriteOptions& options, OutputFile& file);

}  // namespace cvocl
