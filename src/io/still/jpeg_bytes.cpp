#include "io/jpeg_bytes.hpp"

#include "io/still/libjpeg.hpp"

namespace cvocl {

std::string encode_jpeg(const cv::Mat& pixels, int quality) {
  std::string file;
  write_jpeg(
      Shape::of(pixels), [&](const auto& take) { take(pixels, 0); }, "", quality,
      [&](std::string_view bytes) { file += bytes; });
  return file;
}

cv::Mat decode_jpeg(std::span<const unsigned char> file, cv::Mat into) {
  const std::optional<JpegHeader> header = read_jpeg_header(file);
  if (!header) return {};
  into.create(header->shape.size(), header->shape.cv_type());
  try {
    JpegDecoder decoder(file, 1);
    decoder.read(into);
    return decoder.fault().empty() ? into : cv::Mat();
  } catch (const JpegError&) {
    return {};
  }
}

}  // namespace cvocl
