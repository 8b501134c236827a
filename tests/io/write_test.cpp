#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "fixtures.hpp"
#include "io/output_file.hpp"
#include "io/still/libvips_versions.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pointwise;
using testing::ThrowsMessage;
using Write = StillTest;

void set_blob(VImage& image, const char* field, const std::string& bytes) {
  vips_image_set_blob_copy(image.get_image(), field, bytes.data(), bytes.size());
}

/// Stored in Display P3 at 300 dpi, with a date.
VImage photograph() {
  VImage image = to_vips(quadrants())
                     .icc_transform("p3", VImage::option()->set("input_profile", "srgb"))
                     .copy(VImage::option()->set("xres", 300 / 25.4)->set("yres", 300 / 25.4));
  image.set("exif-ifd2-DateTimeOriginal", "2020:01:02 03:04:05");
  return image;
}

std::vector<double> as_a_viewer_shows(const VImage& image) {
  const VImage shown = has_field(image, VIPS_META_ICC_NAME)
                           ? image.icc_transform("srgb", VImage::option()->set("embedded", true))
                           : image;
  return shown.extract_band(0, VImage::option()->set("n", 3)).getpoint(9, 9);
}

TEST_F(Write, KeepsEverySampleInLosslessFormats) {
  for (const Depth depth : {Depth::u8, Depth::u16, Depth::f32}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const cv::Mat picture = test_picture({67, 43, channels, depth});
      for (const std::string name : {"a.tif", "a.png", "a.jp2", "a.pnm"}) {
        if (name == "a.jp2" && !libvips::writes_jpeg_2000_files()) continue;
        if ((depth == Depth::f32 && name != "a.tif") || (channels % 2 == 0 && name == "a.pnm")) continue;
        EXPECT_THAT(write_still(folder / name, picture), IsEmpty());
        EXPECT_TRUE(same_pixels(read_still(folder / name).pixels, picture))
            << name << " " << to_string(Shape::of(picture));
      }
    }
  }
}

TEST_F(Write, TakesEveryPixelTypeInEveryFormat) {
  for (const StillFormat& format : still_formats()) {
    // libvips does not read it back.
    if (format.name == "NumPy") continue;
    // Nor does Ubuntu 22.04's write JPEG XL.
    if (format.name.starts_with("JPEG ") && !libvips::writes_jpeg_2000_files()) continue;
    for (const Shape& shape :
         {Shape{32, 32, 1, Depth::f32}, {32, 32, 2, Depth::u16}, {32, 32, 3}, {32, 32, 4, Depth::f32}}) {
      cv::Mat light(shape.size(), shape.cv_type(), cv::Scalar::all(0.8 * shape.white()));
      if (shape.has_alpha())
        cv::insertChannel(cv::Mat(shape.size(), shape.cv_depth(), shape.white()), light, shape.channels - 1);
      const std::string name = "a." + std::string(format.extensions.front());
      write_still(folder / name, light);
      const VImage written = load(name);
      const double white = written.format() == VIPS_FORMAT_UCHAR    ? 255
                           : written.format() == VIPS_FORMAT_USHORT ? 65535
                                                                    : 1;
      EXPECT_NEAR(written.getpoint(9, 9).front() / white, format.name == "PBM" ? 1 : 0.8, 0.01)
          << name << " " << to_string(shape);
    }
  }
}

TEST_F(Write, WarnsOfLostDepthAndClipping) {
  const cv::Mat bright(8, 8, CV_32FC1, 3.0);
  EXPECT_THAT(write_still(folder / "a.png", bright), ElementsAre(HasSubstr("16 bits"), HasSubstr("clips")));
  EXPECT_THAT(load("a.png").getpoint(1, 1), ElementsAre(65535));
  EXPECT_THAT(write_still(folder / "a.jpg", cv::Mat(8, 8, CV_16UC1, 257.0 * 100)),
              ElementsAre(HasSubstr("8 bits")));
  EXPECT_THAT(load("a.jpg").getpoint(1, 1), ElementsAre(100));
}

TEST_F(Write, PutsTheBackgroundBehindTransparency) {
  const cv::Mat clear(16, 16, CV_8UC2, cv::Scalar(30, 0));
  EXPECT_THAT(write_still(folder / "a.jpg", clear), ElementsAre(HasSubstr("transparency")));
  EXPECT_THAT(load("a.jpg").getpoint(5, 5), ElementsAre(255));
  write_still(folder / "b.ppm", clear, {}, {.background = {10, 20, 250}});
  EXPECT_THAT(load("b.ppm").getpoint(5, 5), ElementsAre(10, 20, 250));
  EXPECT_THAT(write_still(folder / "c.jpg", cv::Mat(8, 8, CV_8UC4, cv::Scalar::all(255))), IsEmpty());
}

TEST_F(Write, KeepsProfileDateAndResolution) {
  const std::string input = save(photograph(), "in.jpg[Q=98]");
  for (const char* name : {"a.jpg", "a.png", "a.webp", "a.heic"}) {
    EXPECT_THAT(convert(input, name), IsEmpty()) << name;
    const VImage written = load(name);
    EXPECT_TRUE(has_field(written, VIPS_META_ICC_NAME)) << name;
    EXPECT_THAT(as_a_viewer_shows(written), Pointwise(DoubleNear(5), {200, 40, 40})) << name;
    // An old libvips cannot judge the others. tests/references/metadata_test.py has Pillow do it.
    if (std::string_view(name) != "a.jpg" && !libvips::knows_exif_in_png()) continue;
    EXPECT_THAT(written.get_string("exif-ifd2-DateTimeOriginal"), HasSubstr("2020:01:02 03:04:05")) << name;
  }
  convert(folder / "a.heic", "again.jpg");
  EXPECT_THAT(as_a_viewer_shows(load("again.jpg")), Pointwise(DoubleNear(5), {200, 40, 40}));
  EXPECT_THAT(convert(input, "a.tif"), IsEmpty());
  for (const char* name : {"a.jpg", "a.png", "a.tif"})
    EXPECT_NEAR(load(name).xres() * 25.4, 300, 0.1) << name;
}

TEST_F(Write, ConvertsToSrgbWhereTheProfileGoes) {
  const std::string input = save(photograph(), "in.jpg[Q=98]");
  EXPECT_THAT(convert(input, "a.gif"), Contains(HasSubstr("sRGB")));
  EXPECT_THAT(convert(input, "a.jpg", {.strip = true}), IsEmpty());
  EXPECT_THAT(read_file(folder / "a.jpg"), Not(HasSubstr("2020:01")));
  for (const char* name : {"a.gif", "a.jpg"}) {
    EXPECT_FALSE(has_field(load(name), VIPS_META_ICC_NAME));
    EXPECT_THAT(as_a_viewer_shows(load(name)), Pointwise(DoubleNear(5), {200, 40, 40})) << name;
  }
}

TEST_F(Write, StripsEveryFormat) {
  VImage image = photograph();
  set_blob(image, VIPS_META_XMP_NAME, "<x>My address</x>");
  const std::string input = save(image, "in.jpg");
  for (const char* name : {"a.jpg", "a.png", "a.webp", "a.heic", "a.tif"}) {
    convert(input, name, {.strip = true});
    EXPECT_FALSE(has_field(load(name), "exif-ifd2-DateTimeOriginal")) << name;
    EXPECT_FALSE(has_field(load(name), VIPS_META_XMP_NAME)) << name;
  }
}

TEST_F(Write, DropsAColourProfileFromGray) {
  write_still(folder / "a.jpg", cv::Mat(8, 8, CV_8UC1, 90.0),
              read_still(save(photograph(), "in.jpg")).metadata);
  EXPECT_FALSE(has_field(load("a.jpg"), VIPS_META_ICC_NAME));
  EXPECT_THAT(load("a.jpg").getpoint(1, 1), ElementsAre(90));
}

TEST_F(Write, LeavesNoOrientationAndNoPreview) {
  const std::string preview = read_file(save(to_vips(quadrants()), "preview.jpg[strip]")) + "OLD PIXELS";
  VImage image = photograph();
  image.set(VIPS_META_ORIENTATION, 6);
  set_blob(image, "jpeg-thumbnail-data", preview);
  set_blob(image, VIPS_META_XMP_NAME,
           "<x tiff:Orientation=\"6\">Title<xmp:Thumbnails>OLD PIXELS</xmp:Thumbnails></x>");
  set_blob(image, VIPS_META_IPTC_NAME,
           "Photoshop 3.0\0"
           "8BIM\x04\x0c\0\0\0\0\0\x0bOLD PIXELS!\0"
           "8BIM\x04\x04\0\0\0\0\0\x08"
           "Caption!"s);
  const std::string input = save(image, "in.jpg");
  ASSERT_TRUE(has_field(load("in.jpg"), "jpeg-thumbnail-data"));

  for (const char* name : {"a.jpg", "a.png", "a.webp", "a.tif"}) {
    convert(input, name);
    const VImage written = load(name);
    EXPECT_EQ(cv::Size(written.width(), written.height()), cv::Size(64, 96)) << name;
    EXPECT_EQ(vips_image_get_orientation(written.get_image()), 1) << name;
    EXPECT_THAT(read_file(folder / name), Not(HasSubstr("OLD PIXELS"))) << name;
  }
  EXPECT_THAT(read_file(folder / "a.jpg"),
              AllOf(HasSubstr("Orientation=\"1\">Title"), HasSubstr("Caption!")));
}

TEST_F(Write, CodesJpegAsLibvipsDoes) {
  for (const int channels : {1, 3}) {
    const cv::Mat picture = test_picture({301, 77, channels});
    write_still(folder / "a.jpg", picture);
    const VImage theirs =
        VImage::new_from_file(save(to_vips(picture), "b.jpg[Q=90,subsample-mode=on]").c_str());
    EXPECT_EQ((load("a.jpg") - theirs).abs().max(), 0);
    EXPECT_EQ((to_vips(read_still(folder / "b.jpg").pixels) - theirs).abs().max(), 0);
  }
}

TEST_F(Write, SubsamplesJpegChromaBelowQuality95) {
  write_still(folder / "a.jpg", quadrants());
  write_still(folder / "b.jpg", quadrants(), {}, {.quality = 95});
  EXPECT_STREQ(load("a.jpg").get_string("jpeg-chroma-subsample"), "4:2:0");
  EXPECT_STREQ(load("b.jpg").get_string("jpeg-chroma-subsample"), "4:4:4");
}

TEST_F(Write, KeepsPagesAndDelays) {
  const std::vector<cv::Mat> pages{quadrants(), quadrants() / 2};
  VImage animation = to_vips(pages[0]).join(to_vips(pages[1]), VIPS_DIRECTION_VERTICAL).copy();
  animation.set(VIPS_META_PAGE_HEIGHT, 64);
  animation.set("delay", std::vector{120, 340});
  animation.set("loop", 3);
  const Metadata metadata = read_still(save(animation, "in.webp")).metadata;
  for (const std::string name : {"a.gif", "a.webp"}) {
    write_still(folder / name, pages, metadata);
    EXPECT_THAT(load(name).get_array_int("delay"), ElementsAre(120, 340)) << name;
    EXPECT_EQ(load(name).get_int("loop"), 3) << name;
    EXPECT_NEAR(load(name + "[page=1]").getpoint(9, 9).front(), 100, 2) << name;
  }
  EXPECT_THAT(write_still(folder / "a.png", pages), ElementsAre(HasSubstr("first of 2")));
}

TEST_F(Write, KeepsTiffPagesThatDiffer) {
  const std::vector pages{test_picture({50, 170, 3}), test_picture({70, 31, 1, Depth::u16}),
                          test_picture({9, 9, 4, Depth::f32})};
  write_still(folder / "a.tif", pages);
  StillReader reader(folder / "a.tif");
  ASSERT_EQ(reader.page_count(), 3);
  for (int page = 0; page < 3; ++page) {
    cv::Mat pixels;
    reader.seek(page);
    reader.read(pixels);
    EXPECT_TRUE(same_pixels(pixels, pages[page])) << page;
  }
  EXPECT_THAT([&] { write_still(folder / "a.gif", pages); }, ThrowsMessage<IoError>(HasSubstr("TIFF")));
}

TEST_F(Write, RefusesWhatAFormatCannotHoldAtAll) {
  for (const auto& limit : std::map<std::string, int>{
           {"a.jpg", 65500}, {"a.gif", 65535}, {"a.webp", 16383}, {"a.heic", 16384}, {"a.avif", 16384}}) {
    EXPECT_THAT([&] { write_still(folder / limit.first, cv::Mat(1, limit.second + 1, CV_8UC1, 0.0)); },
                ThrowsMessage<IoError>(HasSubstr(std::to_string(limit.second) + " pixels a side")));
  }
  EXPECT_THAT([&] { write_still(folder / "a.pgn", quadrants()); },
              ThrowsMessage<UsageError>(HasSubstr("png")));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

/// Makes writes fail past a size, as they do on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_F(Write, LeavesTheOldFileWhenEvenTheLastByteDoesNotFit) {
  const std::vector pages{test_picture({200, 150, 3}), test_picture({20, 15, 3})};
  for (const std::string name :
       {"a.jpg", "a.png", "a.tif", "pages.tif", "a.webp", "a.gif", "a.ppm", "a.bmp", "a.heic"}) {
    const auto content = std::span(pages).first(name == "pages.tif" ? 2 : 1);
    write_still(folder / name, content);
    const std::size_t size = fs::file_size(folder / name);
    for (const std::size_t room : {size / 2, size - 1}) {
      folder.write(name, "old");
      std::string message;
      try {
        const FileSizeLimit limit(room);
        write_still(folder / name, content);
      } catch (const IoError& error) {
        message = error.what();
      }
      EXPECT_THAT(message, AllOf(HasSubstr(name), HasSubstr("File too large")));
      EXPECT_EQ(read_file(folder / name), "old");
    }
    fs::remove(folder / name);
    EXPECT_TRUE(fs::is_empty(folder.path())) << name;
  }
}

TEST_F(Write, MakesFoldersAndReplacesAFileThatAppearsMeanwhile) {
  OutputFile file(folder / "new/deep/a.txt");
  file.write("ours", 4);
  EXPECT_FALSE(fs::exists(folder / "new/deep/a.txt"));
  folder.write("new/deep/a.txt", "theirs");
  file.commit();
  EXPECT_EQ(read_file(folder / "new/deep/a.txt"), "ours");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "new/deep"), {}), 1);
  EXPECT_THAT([&] { write_text_file(folder / "new/deep/a.txt/b/c.txt", ""); },
              ThrowsMessage<IoError>(HasSubstr("Not a directory")));
}

TEST_F(Write, KeepsTheLinkAndPermissionsOfWhatItReplaces) {
  const std::string real = folder.write("real[1].png", "old");
  fs::permissions(real, fs::perms(0600));
  fs::create_symlink(real, folder / "link.png");
  write_still(folder / "link.png", quadrants());
  EXPECT_TRUE(fs::is_symlink(folder / "link.png"));
  EXPECT_EQ(fs::status(real).permissions(), fs::perms(0600));
  EXPECT_TRUE(same_pixels(read_still(real).pixels, quadrants()));
}

}  // namespace
}  // namespace cvocl::test
