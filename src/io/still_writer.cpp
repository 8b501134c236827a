#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <optional>

#include "core/error.hpp"
#include "io/libvips.hpp"
#include "io/metadata.hpp"
#include "io/output_file.hpp"
#include "io/still.hpp"

namespace cvocl {
namespace {

using vips::VImage;
using Alpha = StillFormat::Alpha;

VImage interpreted(const VImage& image) {
  const bool colour = image.bands() >= 3;
  VipsInterpretation meaning = colour ? VIPS_INTERPRETATION_sRGB : VIPS_INTERPRETATION_B_W;
  if (image.format() == VIPS_FORMAT_USHORT)
    meaning = colour ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_GREY16;
  return image.copy(VImage::option()->set("interpretation", meaning));
}

VImage wrap(const cv::Mat& pixels) {
  CV_Assert(pixels.isContinuous());
  const Shape shape = Shape::of(pixels);
  return VImage::new_from_memory(pixels.data, shape.bytes(), shape.width, shape.height, shape.channels,
                                 band_format(shape.depth));
}

/// Changes an image into one that a format can hold, and notes what is lost on the way.
class Fitting {
 public:
  Fitting(const StillFormat& format, const WriteOptions& options, std::span<const cv::Mat> pages,
          Warnings& warnings)
      : format_(format),
        options_(options),
        pages_(pages),
        shape_(Shape::of(pages.front())),
        warnings_(warnings) {}

  VImage fit(const Metadata& metadata) {
    std::vector<VImage> pages;
    for (const cv::Mat& page : pages_) pages.push_back(wrap(page));
    image_ = pages.size() == 1 ? pages.front() : VImage::arrayjoin(pages, VImage::option()->set("across", 1));
    if (metadata) image_ = with_metadata(image_, *metadata);
    fit_depth();
    fit_profile();
    fit_alpha();
    fit_channels();
    if (!options_.strip && !format_.holds_exif && has_field(image_, VIPS_META_EXIF_NAME)) {
      warn("is written without EXIF data, so dates and camera details are left out");
    }
    image_ = interpreted(image_);
    if (pages.size() > 1) image_.set(VIPS_META_PAGE_HEIGHT, shape_.height);
    return image_;
  }

 private:
  void warn(std::string_view loss) { warnings_.push_back(fmt::format("{} {}", format_.name, loss)); }

  /// Whether `test` holds for any sample of the given channel, or of any channel.
  template <class Test>
  bool any_sample(std::optional<int> channel, const Test& test) const {
    const int stride = channel ? shape_.channels : 1;
    cv::Mat_<float> row;
    for (const cv::Mat& page : pages_) {
      for (int y = 0; y < page.rows; ++y) {
        page.row(y).reshape(1).convertTo(row, CV_32F);
        for (int x = channel.value_or(0); x < row.cols; x += stride) {
          if (test(row(0, x))) return true;
        }
      }
    }
    return false;
  }

  void fit_depth() {
    if (format_.saver == std::string_view("heifsave_target") && shape_.depth != Depth::u8) {
      warn("holds 12 bits a sample at most; the rest are dropped");
    } else if (shape_.depth > format_.deepest) {
      warn(fmt::format("holds {} bits a sample; the {} samples are scaled down",
                       format_.deepest == Depth::u8 ? 8 : 16,
                       shape_.depth == Depth::u16 ? "16-bit" : "float"));
    }
    if (shape_.depth <= format_.deepest) return;
    if (shape_.depth == Depth::f32 &&
        any_sample({}, [](float value) { return value < -0.002 || value > 1.002; })) {
      warn("clips the float samples that lie outside 0..1; TIFF keeps them, and normalize rescales them");
    }
    image_ = image_.linear(white() / shape_.white(), 0.5).cast(band_format(format_.deepest));
  }

  [[nodiscard]] double white() const {
    return shape_.with_depth(std::min(shape_.depth, format_.deepest)).white();
  }

  void fit_profile() {
    if (!has_field(image_, VIPS_META_ICC_NAME)) return;
    image_ = interpreted(image_);
    std::size_t size = 0;
    const auto* profile = static_cast<const char*>(image_.get_blob(VIPS_META_ICC_NAME, &size));
    const std::string_view space = size >= 20 ? std::string_view(profile + 16, 4) : "";
    const bool applies = space == (shape_.has_colour() ? "RGB " : "GRAY");
    const bool kept = format_.holds_profile && !options_.strip && (shape_.has_colour() || format_.holds_gray);
    if (applies && kept) return;
    if (applies && shape_.has_colour() && image_.format() != VIPS_FORMAT_FLOAT) {
      if (!options_.strip) warn("holds no colour profile; the colours are converted to sRGB");
      const int bits = image_.format() == VIPS_FORMAT_UCHAR ? 8 : 16;
      image_ =
          image_.icc_transform("srgb", VImage::option()->set("embedded", true)->set("depth", bits)).copy();
    }
    image_.remove(VIPS_META_ICC_NAME);
  }

  void fit_alpha() {
    if (!shape_.has_alpha() || format_.alpha == Alpha::full) return;
    const double opaque = shape_.white();
    if (format_.alpha == Alpha::on_or_off) {
      if (any_sample(shape_.channels - 1, [&](float alpha) { return alpha > 0 && alpha < opaque; })) {
        warn("holds no partial transparency; each pixel becomes clear or opaque");
      }
      return;
    }
    if (any_sample(shape_.channels - 1, [&](float alpha) { return alpha < opaque; })) {
      warn("holds no transparency; it becomes the background colour (--background)");
    }
    std::vector<double> background;
    for (const int level : options_.background) background.push_back(level * white() / 255);
    if (!shape_.has_colour() && std::ranges::count(background, background.front()) == 3) {
      background.resize(1);
    } else if (!shape_.has_colour()) {
      image_ = image_[0].bandjoin(image_[0]).bandjoin(image_).copy();
      image_.remove(VIPS_META_ICC_NAME);
    }
    image_ = image_.flatten(VImage::option()->set("background", background)->set("max_alpha", white()));
  }

  void fit_channels() {
    const bool colour = image_.bands() >= 3;
    if (!colour && !format_.holds_gray) image_ = image_[0].bandjoin(image_[0]).bandjoin(image_);
    if (colour && (format_.name == "PGM" || format_.name == "PBM")) {
      warn("holds no colour; the image turns gray");
      const VImage luma = VImage::new_matrixv(3, 1, 0.299, 0.587, 0.114);
      image_ = (image_.recomb(luma) + 0.5).cast(image_.format());
    }
    if (format_.name == "PBM") {
      if (any_sample({}, [&](float value) { return value > 0 && value < shape_.white(); })) {
        warn("holds only black and white; gray is cut at the middle");
      }
      image_ = image_ >= 128;
    }
    if (format_.name == "GIF" && shape_.has_colour())
      warn("holds 256 colours a frame; any more are approximated");
  }

  const StillFormat& format_;
  const WriteOptions& options_;
  std::span<const cv::Mat> pages_;
  Shape shape_;
  Warnings& warnings_;
  VImage image_;
};

vips::VOption* codec_settings(const StillFormat& format, const VImage& image, const WriteOptions& options) {
  vips::VOption* settings = VImage::option()->set("in", image)->set("strip", options.strip);
  const std::string_view name = format.name;
  const auto chroma = options.quality >= 95 ? VIPS_FOREIGN_SUBSAMPLE_OFF : VIPS_FOREIGN_SUBSAMPLE_ON;
  const bool lossless = options.quality == 100;
  if (name == "JPEG") {
    settings->set("Q", options.quality)->set("subsample_mode", chroma);
  } else if (name == "WebP" || name == "JPEG XL") {
    settings->set("Q", options.quality)->set("lossless", lossless);
  } else if (name == "JPEG 2000") {
    settings->set("lossless", true);
  } else if (name == "HEIC" || name == "AVIF") {
    settings->set("Q", options.quality)->set("lossless", lossless)->set("subsample_mode", chroma);
    settings->set("bitdepth", image.format() == VIPS_FORMAT_UCHAR ? 8 : 12);
    settings->set("compression",
                  name == "AVIF" ? VIPS_FOREIGN_HEIF_COMPRESSION_AV1 : VIPS_FOREIGN_HEIF_COMPRESSION_HEVC);
  } else if (name == "TIFF") {
    settings->set("compression", VIPS_FOREIGN_TIFF_COMPRESSION_DEFLATE);
    settings->set("bigtiff", VIPS_IMAGE_SIZEOF_IMAGE(image.get_image()) > 4'000'000'000);
    if (image.format() == VIPS_FORMAT_FLOAT) settings->set("predictor", VIPS_FOREIGN_TIFF_PREDICTOR_FLOAT);
  } else if (name == "BMP") {
    settings->set("format", "bmp");
  } else if (name == "PBM") {
    settings->set("format", VIPS_FOREIGN_PPM_FORMAT_PBM)->set("bitdepth", 1);
  } else if (format.saver == std::string_view("ppmsave_target")) {
    settings->set("format", image.bands() == 1 ? VIPS_FOREIGN_PPM_FORMAT_PGM : VIPS_FOREIGN_PPM_FORMAT_PPM);
  }
  return settings;
}

/// Stands between libvips and the file, because some savers ignore a failure of their last write.
class Outlet {
 public:
  explicit Outlet(OutputFile& file) : file_(file), target_(VIPS_TARGET(vips_target_custom_new())) {
    g_signal_connect(target_.get_target(), "write", G_CALLBACK(on_write), this);
    g_signal_connect(target_.get_target(), "read", G_CALLBACK(on_read), this);
    g_signal_connect(target_.get_target(), "seek", G_CALLBACK(on_seek), this);
  }

  [[nodiscard]] const vips::VTarget& target() const { return target_; }
  void rethrow_failure() const {
    if (!failure_) return;
    vips_error_clear();
    std::rethrow_exception(failure_);
  }

 private:
  static gint64 on_write(VipsTargetCustom*, const void* bytes, gint64 size, Outlet* self) {
    try {
      self->file_.write(bytes, size);
      return size;
    } catch (...) {
      self->failure_ = std::current_exception();
      return -1;
    }
  }
  static gint64 on_read(VipsTargetCustom*, void* bytes, gint64 size, Outlet* self) {
    return read(self->file_.descriptor(), bytes, size);
  }
  static gint64 on_seek(VipsTargetCustom*, gint64 offset, int whence, Outlet* self) {
    return lseek(self->file_.descriptor(), offset, whence);
  }

  OutputFile& file_;
  std::exception_ptr failure_;
  vips::VTarget target_;
};

void encode(const VImage& image, const StillFormat& format, const WriteOptions& options, OutputFile& file) {
  if (std::string_view(format.saver).ends_with("_buffer")) {
    VipsBlob* blob = nullptr;
    VImage::call(format.saver, codec_settings(format, image, options)->set("buffer", &blob));
    const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> bytes(VIPS_AREA(blob), vips_area_unref);
    return file.write(bytes->data, bytes->length);
  }
  const Outlet outlet(file);
  try {
    VImage::call(format.saver, codec_settings(format, image, options)->set("target", outlet.target()));
  } catch (const vips::VError&) {
    outlet.rethrow_failure();
    throw;
  }
  outlet.rethrow_failure();
}

}  // namespace

Warnings write_still(const std::string& path, std::span<const cv::Mat> pages, const Metadata& metadata,
                     const WriteOptions& options) {
  const StillFormat& format = options.format != nullptr ? *options.format : find_format(extension_of(path));
  const auto fail = [&](std::string_view reason) {
    throw IoError(fmt::format("cannot write {}: {}", path == "-" ? "standard output" : path, reason));
  };
  Warnings warnings;
  if (pages.size() > 1 && format.pages == StillFormat::Pages::one) {
    warnings.push_back(
        fmt::format("{} holds one page; only the first of {} is written", format.name, pages.size()));
    pages = pages.first(1);
  }
  std::vector<cv::Mat> whole_pages;
  for (const cv::Mat& page : pages) {
    if (std::max(page.cols, page.rows) > format.longest_side) {
      fail(fmt::format("{} holds at most {} pixels a side, not {}x{}; use TIFF or PNG", format.name,
                       format.longest_side, page.cols, page.rows));
    }
    if (Shape::of(page) != Shape::of(pages.front())) fail("its pages differ in size or type");
    whole_pages.push_back(page.isContinuous() ? page : page.clone());
  }

  start_codecs();
  OutputFile file(path);
  try {
    encode(Fitting(format, options, whole_pages, warnings).fit(metadata), format, options, file);
  } catch (const vips::VError&) {
    fail(take_vips_error());
  }
  file.commit();
  return warnings;
}

}  // namespace cvocl
