#include "io/still/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>
#include <optional>
#include <unordered_set>
#include <utility>

#include "io/encode_settings.hpp"
#include "io/still/libvips_versions.hpp"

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

using RowTest = decltype(Loss::is_in);

RowTest exceeds_palette() {
  return [colours = std::unordered_set<std::string>()](const cv::Mat& rows) mutable {
    const std::size_t size = rows.elemSize();
    std::string_view last;
    for (int y = 0; y < rows.rows; ++y) {
      for (int x = 0; x < rows.cols && colours.size() <= 256; ++x) {
        const std::string_view colour(rows.ptr<char>(y) + x * size, size);
        if (std::exchange(last, colour) != colour) colours.insert(std::string(colour));
      }
    }
    return colours.size() > 256;
  };
}

/// Whether `test` holds for any sample of the given channel, or of any channel.
template <class Test>
RowTest any_sample(std::optional<int> channel, Test test) {
  return [=](const cv::Mat& rows) {
    const int stride = channel ? rows.channels() : 1;
    cv::Mat_<float> row;
    for (int y = 0; y < rows.rows; ++y) {
      rows.row(y).reshape(1).convertTo(row, CV_32F);
      for (int x = channel.value_or(0); x < row.cols; x += stride) {
        if (test(row(0, x))) return true;
      }
    }
    return false;
  };
}

/// The setting that makes a format hold less, if any.
std::string_view narrowing_of(const StillFormat& format, const WriteOptions& options) {
  if (format.name == "PNG") return is_switched_on(options.encode, "palette") ? "palette" : "";
  const std::string_view compression = setting_of(options.encode, "compression");
  return format.name == "TIFF" && (compression == "jpeg" || compression == "g4") ? compression : "";
}

bool is_heif(const StillFormat& format) {
  return format.name == "HEIC" || format.name == "AVIF";
}

class Fitting {
 public:
  Fitting(const StillFormat& format, const WriteOptions& options, const VImage& page)
      : format_(format),
        options_(options),
        narrowing_(narrowing_of(format, options)),
        shape_(shape_of(page)),
        image_(page.copy()) {}

  Fitted fit(const CarriedMetadata& carried) {
    if (carried.metadata->samples.has_spare_channel) fit_spare_channel();
    fit_depth();
    if (carried.converted_profile) convert_to_srgb(*carried.converted_profile);
    fit_alpha();
    fit_channels();
    return {interpreted(image_), losses_};
  }

 private:
  void warn(std::string_view loss, RowTest is_in = {}) {
    losses_.push_back(
        {fmt::format("{}{}{} {}", format_.name, narrowing_.empty() ? "" : " with ", narrowing_, loss),
         std::move(is_in)});
  }

  void fit_spare_channel() {
    if (!shape_.has_alpha() || format_.deepest == Depth::i32) return;
    warn("holds no further channel that is not alpha, so the last is left out; TIFF keeps it");
    shape_ = shape_.with_channels(shape_.channels - 1);
    image_ = image_.extract_band(0, VImage::option()->set("n", shape_.channels));
  }

  void fit_depth() {
    if (is_heif(format_) && std::min(shape_.depth, format_.deepest) != Depth::u8) {
      warn("holds 12 bits a sample at most; the rest are dropped");
    } else if (shape_.depth > format_.deepest) {
      warn(fmt::format("holds {} bits a sample; the {} samples are scaled down",
                       format_.deepest == Depth::u8 ? 8 : 16,
                       shape_.depth == Depth::u16 ? "16-bit" : "float"));
    }
    if (shape_.depth <= format_.deepest) return;
    if (shape_.depth == Depth::f32) {
      warn(
          "clips the float samples that lie outside 0..1; TIFF keeps them, and normalize rescales them, or "
          "for colour levels",
          any_sample({}, [](float value) { return value < -0.002 || value > 1.002; }));
      warn("holds no NaN, so such samples turn black; TIFF keeps them, and normalize rescales the others",
           any_sample({}, [](float value) { return std::isnan(value); }));
      image_ = (image_ >= 0).ifthenelse(image_, 0.0);
    }
    image_ = image_.linear(white() / shape_.white(), 0.5).cast(band_format(format_.deepest));
  }

  [[nodiscard]] double white() const {
    return shape_.with_depth(std::min(shape_.depth, format_.deepest)).white();
  }

  void convert_to_srgb(const std::string& profile) {
    image_ = interpreted(image_);
    vips_image_set_blob_copy(image_.get_image(), VIPS_META_ICC_NAME, profile.data(), profile.size());
    const int bits = image_.format() == VIPS_FORMAT_UCHAR ? 8 : 16;
    image_ = image_.icc_transform("srgb", VImage::option()->set("embedded", true)->set("depth", bits));
    // Gray comes out as three equal channels, and alpha follows the last.
    image_ =
        image_.extract_band(shape_.has_colour() ? 0 : 2, VImage::option()->set("n", shape_.channels)).copy();
    image_.remove(VIPS_META_ICC_NAME);
  }

  void fit_alpha() {
    if (!shape_.has_alpha() || format_.alpha == Alpha::full) return;
    const double opaque = shape_.white();
    if (format_.alpha == Alpha::on_or_off) {
      warn("holds no partial transparency; each pixel becomes clear or opaque",
           any_sample(shape_.channels - 1, [=](float alpha) { return alpha > 0 && alpha < opaque; }));
      return;
    }
    warn("holds no transparency; it becomes the background colour (--background)",
         any_sample(shape_.channels - 1, [=](float alpha) { return alpha < opaque; }));
    std::vector<double> background;
    background.reserve(options_.background.size());
    for (const int level : options_.background) background.push_back(level * white() / 255);
    if (!shape_.has_colour() && std::ranges::count(background, background.front()) == 3) {
      background.resize(1);
    } else if (!shape_.has_colour()) {
      image_ = image_[0].bandjoin(image_[0]).bandjoin(image_);
    }
    image_ = image_.flatten(VImage::option()->set("background", background)->set("max_alpha", white()));
  }

  void fit_channels() {
    const bool colour = image_.bands() >= 3;
    if (!colour && !format_.holds_gray) image_ = image_[0].bandjoin(image_[0]).bandjoin(image_);
    const bool has_bits = format_.name == "PBM" || narrowing_ == "g4";
    if (colour && (format_.name == "PGM" || has_bits)) {
      warn("holds no colour; the image turns gray");
      const VImage luma = VImage::new_matrixv(3, 1, 0.299, 0.587, 0.114);
      image_ = (image_.recomb(luma) + 0.5).cast(image_.format());
    }
    if (has_bits) {
      warn("holds only black and white; gray is cut at the middle",
           any_sample({}, [top = shape_.white()](float value) { return value > 0 && value < top; }));
      image_ = image_ >= 128;
    }
    if (format_.name == "GIF")
      warn("holds 256 colours a frame; the rest are approximated", exceeds_palette());
  }

  const StillFormat& format_;
  const WriteOptions& options_;
  std::string_view narrowing_;
  Shape shape_;
  VImage image_;
  std::vector<Loss> losses_;
};

}  // namespace

StillFormat narrowed_format(const WriteOptions& options) {
  StillFormat format = *options.format;
  const std::string_view narrowing = narrowing_of(format, options);
  if (!narrowing.empty() || (is_heif(format) && !libvips::writes_deep_heif())) format.deepest = Depth::u8;
  if (!narrowing.empty() && narrowing != "palette") format.alpha = Alpha::none;
  if (narrowing == "g4") format.holds_profile = false;
  return format;
}

Fitted fit_to_format(const VImage& page, const CarriedMetadata& carried, const StillFormat& format,
                     const WriteOptions& options) {
  return Fitting(format, options, page).fit(carried);
}

}  // namespace cvocl
