#include "io/still/decoders/vips_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/still/decoders/abandonable.hpp"
#include "io/still/decoders/boxes.hpp"
#include "io/still/decoders/byte_cursor.hpp"
#include "io/still/decoders/heif_boxes.hpp"
#include "io/still/decoders/palettes.hpp"
#include "io/still/decoders/png_header.hpp"
#include "io/still/decoders/png_page.hpp"
#include "io/still/decoders/unread_parts.hpp"
#include "io/still/decoders/vips_page.hpp"
#include "io/still/libvips_versions.hpp"
#include "io/still/png_chunks.hpp"

namespace cvocl {
namespace {

using vips::VImage;

constexpr const char* kExrLoader = "VipsForeignLoadOpenexr";

/// From "VipsForeignLoadJpegSource". Null for a format that is not written.
const StillFormat* format_of_loader(std::string_view name) {
  const std::string loader = lower_case(name);
  for (const auto& [part, extension] : {std::pair{"jpeg", "jpg"},
                                        {"png", "png"},
                                        {"tiff", "tif"},
                                        {"webp", "webp"},
                                        {"gif", "gif"},
                                        {"heif", "heic"},
                                        {"jxl", "jxl"},
                                        {"jp2k", "jp2"},
                                        {"ppm", "pnm"}}) {
    if (loader.find(part) != std::string::npos) return &find_format(extension);
  }
  return nullptr;
}

std::string text_field(const VImage& image, const char* field) {
  return has_field(image, field) ? image.get_string(field) : "";
}

/// A search that finds nothing would leave its complaint for the next failure to report.
const char* without_complaint(const char* loader) {
  if (loader == nullptr) vips_error_clear();
  return loader;
}

/// Never ImageMagick, which from libvips 8.18 on would take what a better loader needs a name for.
const char* loader_for_source(const vips::VSource& source) {
  const char* loader =
      without_complaint(source.is_null() ? nullptr : vips_foreign_find_load_source(source.get_source()));
  return loader != nullptr && std::string_view(loader).starts_with("VipsForeignLoadMagick") ? nullptr
                                                                                            : loader;
}

const char* loader_for_name(const std::string& path) {
  return loader_for_source(vips::VSource(vips_source_new_from_file(path.c_str())));
}

/// A loader, and the form in which it takes the file.
class Loader {
 public:
  explicit Loader(std::shared_ptr<InputFile> file) : file_(std::move(file)) {
    const std::string start = file_->text(0, 8);
    const bool is_tiff = start.starts_with("II") || start.starts_with("MM");
    if (start == kPngSignature) name_ = "VipsForeignLoadPngSource";
    // The only TIFFs that come here are slides, whose loader needs their name.
    if (name_ == nullptr && !is_tiff) name_ = loader_for_source(file_->source());
    if (name_ != nullptr) return;
    form_ = Form::named_source;
    if (file_->is_regular()) name_ = loader_for_name(file_->path());
    if (name_ != nullptr) return;
    form_ = Form::name;
    name_ = kExrLoader;
    if (file_->is_regular() && vips_foreign_is_a("openexrload", file_->path().c_str()) != 0) return;
    form_ = Form::buffer;
    const std::span<const unsigned char> bytes = file_->bytes();
    name_ = without_complaint(vips_foreign_find_load_buffer(bytes.data(), bytes.size()));
    if (name_ == nullptr) file_->refuse("it is not an image in a known format");
  }

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] bool is(std::string_view format) const {
    return name().substr(std::string_view("VipsForeignLoad").size()).starts_with(format);
  }

  /// Reads the header, and for ImageMagick the pixels too. Takes over `arguments`.
  VImage load(vips::VOption* arguments) const {
    const std::span<const unsigned char> bytes =
        form_ == Form::buffer ? file_->bytes() : std::span<const unsigned char>();
    if (form_ == Form::source) arguments->set("source", file_->source());
    if (form_ == Form::named_source)
      arguments->set("source", vips::VSource::new_from_file(file_->path().c_str()));
    if (form_ == Form::name) arguments->set("filename", file_->path().c_str());
    if (form_ == Form::buffer) {
      VipsBlob* blob = vips_blob_new(
          [](void*, void* area) {
            delete static_cast<std::shared_ptr<InputFile>*>(static_cast<VipsArea*>(area)->client);
            return 0;
          },
          bytes.data(), bytes.size());
      VIPS_AREA(blob)->client = new std::shared_ptr(file_);
      arguments->set("buffer", blob);
      vips_area_unref(VIPS_AREA(blob));
    }
    const auto call = [name = name_, arguments] {
      VImage image;
      VImage::call(name, arguments->set("out", &image));
      return image;
    };
    if (!is("Magick") && !is("Svg")) return call();
    VImage loaded;
    run_abandonably([call, &loaded](const WithCaller& with_caller) {
      const VImage image = call();
      with_caller([&] { loaded = image; });
    });
    return loaded;
  }

 private:
  enum class Form { source, named_source, name, buffer };

  std::shared_ptr<InputFile> file_;
  const char* name_ = nullptr;
  Form form_ = Form::source;
};

/// ImageMagick decodes a picture to tell its size, so that of its commonest formats is checked before.
void check_stated_size(const Reading& reading) {
  const std::string start = reading.file->text(0, 26);
  ByteCursor header = ByteCursor(start).skip(14);
  const bool is_bmp = start.starts_with("BM") && header.little(4) > 12;
  if (!is_bmp && !start.starts_with("8BPS")) return;
  const auto side = [&] {
    return is_bmp ? std::abs(std::int64_t{static_cast<std::int32_t>(header.little(4))}) : header.big(4);
  };
  const std::uint64_t first = side();
  const std::uint64_t second = side();
  const cv::Size size = is_bmp ? reading.checked_size(first, second) : reading.checked_size(second, first);
  reading.check_pixels(size, 1.0 * size.width * size.height, 1);
}

/// Of the first component, from the segment that opens the codestream.
int jpeg_2000_bits(const InputFile& file) {
  const std::uint64_t codestream = file.text(0, 2) == "\xFF\x4F" ? 0 : outer_boxes(file)["jp2c"].offset;
  return static_cast<int>(ByteCursor(file.text(codestream + 42, 1)).big(1) % 128) + 1;
}

class VipsDecoder : public Decoder {
 public:
  VipsDecoder(Reading& reading, HeifFacts heif) : reading_(reading), loader_(reading.file), heif_(heif) {
    if (loader_.is("Png")) png_ = examine_png(reading);
    if (loader_.is("Nsgif")) refuse_gif_that_is_cut(*reading.file);
    if (loader_.is("Magick")) check_stated_size(reading);
    gives_indices_ = reading.options.labels && show_indices_as_grays(*reading.file, reading.omits_palette);
    try {
      first_ = rows_of(0, 0);
    } catch (const vips::VError&) {
      if (reading.file->text(128, 4) != "DICM") throw;
      vips_error_clear();
      reading.refuse("it is a DICOM file that ImageMagick does not take; export its frames as a TIFF");
    }
    const VImage header = first_->image;
    format = &format_for_copy(header);
    if (has_field(header, "heif-primary")) main_page_ = header.get_int("heif-primary");
    if (has_field(header, "delay")) delays_ms = header.get_array_int("delay");
    page_count = vips_image_get_n_pages(header.get_image());
    // libvips calls the smaller copies in JPEG 2000 pages, and so does ImageMagick the layers of Photoshop.
    const std::string slide_levels = text_field(header, "openslide.level-count");
    reading.check_level(loader_.is("Jp2k") ? page_count : slide_levels.empty() ? 1 : std::stoi(slide_levels));
    if (loader_.is("Jp2k") || reading.file->text(0, 4) == "8BPS") page_count = 1;
    if (page_count == 1 && !loader_.is("Png")) add_warnings(reading.warnings, unread_parts(*reading.file));
    if (loader_.is("Pdf")) {
      reading.warn(
          "a PDF is drawn at 72 dpi, which loses a scan's detail; pdfimages extracts scans whole, and "
          "pdftoppm -r draws at any dpi");
    }
    if (loader_.is("Openslide")) {
      const std::string others = text_field(header, "slide-associated-images");
      reading.warn(
          "of a slide, only the picture and its resolution are read, and not the scanner's description" +
          (others.empty() ? "" : fmt::format(" or its further images ({})", others)));
    }
    first_size_ = {header.width(), header.height()};
    is_animated_ = page_count > 1 && format->pages == StillFormat::Pages::animation;
    if (is_animated_ || reading.options.level > 0) first_.reset();
  }

  std::optional<cv::Size> size_of(int page) override {
    if (is_animated_ || (page == 0 && first_)) return first_size_;
    if (loader_.is("Magick")) return std::nullopt;
    const VImage image = rows_of(page, reading_.options.level)->image;
    return cv::Size(image.width(), image.height());
  }

  std::unique_ptr<Page> open(int page) override {
    if (is_animated_ && !frames_) frames_ = rows_of(0, 0);
    std::shared_ptr<VipsRows> rows = is_animated_          ? frames_
                                     : page == 0 && first_ ? std::move(first_)
                                                           : rows_of(page, reading_.options.level);
    VipsPage::Traits traits{.kind_that_is_read_whole = kind_that_is_read_whole(rows->image),
                            .frame = is_animated_ ? page : 0,
                            .frame_count = is_animated_ ? page_count : 1,
                            .last_is_alpha = !loader_.is("Fits"),
                            .can_shrink = loader_.is("Jpeg"),
                            .has_random_access = loader_.is("Openslide"),
                            .is_drawn = loader_.is("Svg") || loader_.is("Pdf")};
    if (loader_.is("Png")) return std::make_unique<PngPage>(reading_, std::move(rows), std::move(traits));
    return std::make_unique<VipsPage>(reading_, std::move(rows), std::move(traits));
  }

 private:
  [[nodiscard]] const StillFormat& format_for_copy(const VImage& image) const {
    if (text_field(image, "heif-compression") == "av1") return find_format("avif");
    if (reading_.file->text(0, 2) == "BM") return find_format("bmp");
    const StillFormat* own = format_of_loader(loader_.name());
    if (image.format() == VIPS_FORMAT_FLOAT) return find_format("tif");
    return own != nullptr ? *own : find_format("png");
  }

  [[nodiscard]] std::optional<std::string> kind_that_is_read_whole(const VImage& image) const {
    if (loader_.is("Png") || loader_.is("Jpeg")) {
      if (!has_field(image, "interlaced")) return std::nullopt;
      return loader_.is("Png") ? "an interlaced PNG" : "a progressive JPEG";
    }
    if (loader_.is("Openslide")) return std::nullopt;
    const bool is_own = format_of_loader(loader_.name()) != nullptr || format->name == "BMP";
    return std::string(is_own ? format->name : "this format");
  }

  [[nodiscard]] std::shared_ptr<VipsRows> rows_of(int page, int level) const {
    return std::make_shared<VipsRows>([this, page, level](int shrink) {
      vips::VOption* arguments = sequential_load();
      if (shrink > 1) arguments->set("shrink", shrink);
      // Frames are drawn over each other, so they are decoded in one go.
      if (is_animated_) arguments->set("n", -1);
      // HEIF names its main image, which need not be stored first.
      if (page > 0) arguments->set("page", page <= main_page_ ? page - 1 : page);
      if (level > 0) arguments->set(loader_.is("Jp2k") ? "page" : "level", level);
      return corrected(loader_.load(arguments));
    });
  }

  /// Mends what the loader gets wrong.
  [[nodiscard]] VImage corrected(const VImage& image) const {
    if (gives_indices_) return image[0];
    if (reading_.options.labels && png_.is_gray)
      return png_.bits < 8 ? (image[0] / (255.0 / ((1 << png_.bits) - 1)) + 0.5).cast(VIPS_FORMAT_UCHAR)
                           : image[0];
    if (loader_.is("Jp2k") && reading_.options.labels == libvips::moves_jpeg_2000_to_top_bits()) {
      // A picture's samples belong in the top bits, and labels in the bottom ones.
      const int spare =
          8 * static_cast<int>(vips_format_sizeof(image.format())) - jpeg_2000_bits(*reading_.file);
      if (spare <= 0) return image;
      return reading_.options.labels ? image >> spare : (image << spare).cast(image.format());
    }
    // A scanner records no alpha, and libvips has painted what it skipped in the slide's background colour.
    if (loader_.is("Openslide")) return image.extract_band(0, VImage::option()->set("n", 3));
    if (loader_.is("Heif") && image.bands() == 4) return with_straight_alpha(image, heif_);
    if (loader_.name() != kExrLoader) return image;
    // In files, a float alpha runs up to 1.
    return image.unpremultiply() / std::vector{1.0, 1.0, 1.0, libvips::opaque_float()};
  }

  Reading& reading_;
  Loader loader_;
  HeifFacts heif_;
  PngHeader png_;
  bool gives_indices_ = false;
  bool is_animated_ = false;
  int main_page_ = 0;
  cv::Size first_size_;
  /// Until its page is opened.
  std::shared_ptr<VipsRows> first_;
  std::shared_ptr<VipsRows> frames_;
};

}  // namespace

std::unique_ptr<Decoder> open_with_vips(Reading& reading) {
  return std::make_unique<VipsDecoder>(reading, examine_heif(reading));
}

const StillFormat* format_known_to_vips(const std::string& path) {
  const char* loader = loader_for_name(path);
  return loader == nullptr ? nullptr : format_of_loader(loader);
}

}  // namespace cvocl
