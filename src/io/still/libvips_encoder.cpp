#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "io/encode_settings.hpp"
#include "io/still/decoders/abandonable.hpp"
#include "io/still/image_of_rows.hpp"
#include "io/still/libvips_versions.hpp"
#include "io/still/row_encoder.hpp"

namespace cvocl {
namespace {

using SavedBytes = std::shared_ptr<VipsArea>;

vips::VOption* saver_settings(const vips::VImage& image, const WriteOptions& options) {
  const bool is_bare = !has_field(image, VIPS_META_ICC_NAME) && !has_field(image, VIPS_META_EXIF_NAME) &&
                       !has_field(image, VIPS_META_XMP_NAME);
  vips::VOption* settings = vips::VImage::option()->set("in", image)->set("strip", is_bare);
  const std::string_view name = options.format->name;
  const bool lossless = options.quality == 100;
  if (const std::optional<int> effort = number_setting(options.encode, "effort"))
    settings->set("effort", *effort);
  if (name == "WebP" || name == "JPEG XL") {
    settings->set("Q", options.quality)->set("lossless", lossless);
  } else if (name == "JPEG 2000") {
    settings->set("lossless", true);
  } else if (name == "HEIC" || name == "AVIF") {
    settings->set("Q", options.quality)->set("lossless", lossless);
    settings->set("subsample_mode",
                  subsampling_of(options) == "444" ? VIPS_FOREIGN_SUBSAMPLE_OFF : VIPS_FOREIGN_SUBSAMPLE_ON);
    settings->set("bitdepth", image.format() == VIPS_FORMAT_UCHAR ? 8 : 12);
    settings->set("compression",
                  name == "AVIF" ? VIPS_FOREIGN_HEIF_COMPRESSION_AV1 : VIPS_FOREIGN_HEIF_COMPRESSION_HEVC);
  } else if (name == "PNG") {
    settings->set("palette", true)->set("compression", number_setting(options.encode, "level").value_or(6));
  } else if (name == "BMP") {
    settings->set("format", "bmp");
  }
  return settings;
}

/// Into memory, since the savers overlook a write that fails, or try it for ever. They cannot be stopped
/// either.
SavedBytes saved(const vips::VImage& image, const WriteOptions& options) {
  SavedBytes result;
  run_abandonably([image, options, &result](const WithCaller& with_caller) {
    VipsBlob* blob = nullptr;
    vips::VImage::call(options.format->saver, saver_settings(image, options)->set("buffer", &blob));
    if (blob == nullptr) return;
    const SavedBytes bytes(VIPS_AREA(blob), vips_area_unref);
    with_caller([&] { result = bytes; });
  });
  return result;
}

/// Some savers report success when their codec has given up.
bool has_picture(const SavedBytes& bytes, cv::Size size) {
  if (!bytes || bytes->length == 0) return false;
  try {
    const vips::VImage header = vips::VImage::new_from_buffer(bytes->data, bytes->length, "");
    // An old libheif gives a picture of one row or column a frame that it then cannot decode.
    if (std::min(size.width, size.height) == 1) header.avg();
    return cv::Size(header.width(), header.height()) == size;
  } catch (const vips::VError&) {
    take_vips_error();
    return false;
  }
}

class LibvipsEncoder : public RowEncoder {
 public:
  explicit LibvipsEncoder(const EncoderTask& task) : task_(task) {
    start_codecs();
    const StillFormat& format = *task.options.format;
    if (vips_type_find("VipsOperation", format.saver) == 0 ||
        (format.name == "JPEG 2000" && !libvips::writes_jpeg_2000_files()))
      fail_to_write(task.path,
                    fmt::format("this system's libvips writes no {}; use PNG or TIFF", format.name));
  }

  void begin_page(const FittedPage& page) override {
    if (pages_.empty()) first_ = page;
    pages_.emplace_back(page.shape.size(), page.shape.cv_type());
    rows_ = 0;
  }

  void write(const cv::Mat& rows) override {
    rows.copyTo(pages_.back().rowRange(rows_, rows_ + rows.rows));
    rows_ += rows.rows;
  }

  void finish() override {
    const Shape& page = first_.shape;
    const int height = page.height;
    if (std::ssize(pages_) * height > VIPS_MAX_COORD) {
      fail_to_write(task_.path, fmt::format("its pages have more than {} rows together; use TIFF or a video",
                                            VIPS_MAX_COORD));
    }
    vips::VImage image = image_of_rows(
        page.with_size({page.width, height * static_cast<int>(pages_.size())}),
        [pages = pages_, height](int y) { return pages[y / height].ptr(y % height); }, &first_.image);
    if (pages_.size() > 1) image.set(VIPS_META_PAGE_HEIGHT, height);
    const WriteOptions& options = task_.options;
    const Descriptions& descriptions = first_.metadata->descriptions;
    SavedBytes bytes;
    std::string reason;
    try {
      bytes = saved(with_saved_fields(image, descriptions, *options.format, page.size()), options);
    } catch (const vips::VError&) {
      reason = fmt::format(" ({})", take_vips_error());
    }
    if (!has_picture(bytes, page.size())) {
      fail_to_write(task_.path,
                    fmt::format("the {} encoder makes no picture of {}x{} pixels{}; use PNG or TIFF",
                                options.format->name, page.width, page.height, reason));
    }
    std::string file(static_cast<const char*>(bytes->data), bytes->length);
    constexpr std::size_t kColourTypeOfPng = 25;
    if (options.format->name == "PNG" && file.at(kColourTypeOfPng) != 3)
      fail_to_write(task_.path, "this system's libvips makes no palette; leave that out of --encode");
    add_unsaved_descriptions(file, descriptions, *options.format, page.size());
    task_.file.write(file.data(), file.size());
  }

 private:
  EncoderTask task_;
  FittedPage first_;
  std::vector<cv::Mat> pages_;
  int rows_ = 0;
};

}  // namespace

std::unique_ptr<RowEncoder> libvips_encoder(const EncoderTask& task) {
  return std::make_unique<LibvipsEncoder>(task);
}

}  // namespace cvocl
