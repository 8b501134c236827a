#include "io/data_url.hpp"

#include "core/error.hpp"
#include "io/still/libvips.hpp"

namespace cvocl {

std::string png_data_url(const cv::Mat& pixels) {
  CV_Assert(pixels.depth() == CV_8U && pixels.isContinuous());
  start_codecs();
  void* bytes = nullptr;
  std::size_t size = 0;
  try {
    vips::VImage::new_from_memory(pixels.data, pixels.total() * pixels.elemSize(), pixels.cols, pixels.rows,
                                  pixels.channels(), VIPS_FORMAT_UCHAR)
        .write_to_buffer(".png", &bytes, &size);
  } catch (const vips::VError&) {
    throw IoError("cannot encode a picture: " + take_vips_error());
  }
  const std::unique_ptr<void, decltype(&g_free)> png(bytes, g_free);
  const std::unique_ptr<char, decltype(&g_free)> text(g_base64_encode(static_cast<guchar*>(bytes), size),
                                                      g_free);
  return std::string("data:image/png;base64,") + text.get();
}

}  // namespace cvocl
