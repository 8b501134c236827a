#include <gmock/gmock.h>

#include <filesystem>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "fixtures.hpp"
#include "io/still/libvips_versions.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;
using Read = StillTest;

void read_every_page(const std::string& path, const ReadOptions& options = {}) {
  StillReader reader(path, options);
  cv::Mat pixels;
  for (int page = 0; page < reader.page_count(); ++page) {
    reader.seek(page);
    reader.read(pixels);
  }
}

VImage three_pages() {
  cv::Mat all;
  cv::vconcat(std::vector{quadrants(), cv::Mat(quadrants() / 2), cv::Mat(quadrants() / 4)}, all);
  VImage image = to_vips(all);
  image.set(VIPS_META_PAGE_HEIGHT, 64);
  image.set("delay", std::vector{100, 250, 400});
  return image;
}

TEST_F(Read, TurnsEveryOrientationUpright) {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    for (const std::string name : {"a.png", "a.tif"}) {
      if (name == "a.png" && !libvips::knows_exif_in_png()) continue;
      VImage stored = to_vips(test_picture({37, 53, 4}));
      stored.set(VIPS_META_ORIENTATION, orientation);
      const VImage upright = stored.autorot().copy_memory();
      const cv::Mat expected(upright.height(), upright.width(), CV_8UC4, const_cast<void*>(upright.data()));
      // A PNG has an orientation only inside EXIF data, which a JPEG provides.
      VImage tagged = stored.copy();
      std::size_t size = 0;
      const VImage jpeg = VImage::new_from_file(save(stored, "exif.jpg").c_str());
      const void* exif = jpeg.get_blob(VIPS_META_EXIF_NAME, &size);
      vips_image_set_blob_copy(tagged.get_image(), VIPS_META_EXIF_NAME, exif, size);
      EXPECT_TRUE(same_pixels(read_still(save(tagged, name)).pixels, expected)) << name << " " << orientation;
    }
  }
}

TEST_F(Read, ConvertsCmykThroughItsProfile) {
  const VImage cmyk =
      to_vips(quadrants()).icc_transform("cmyk", VImage::option()->set("input_profile", "srgb"));
  for (const char* name : {"a.jpg[Q=98]", "a.tif", "bare.tif[strip]"}) {
    EXPECT_THAT(pixel_of(read_still(save(cmyk, name)).pixels, 9, 9), Pointwise(DoubleNear(12), {200, 44, 49}))
        << name;
  }
}

TEST_F(Read, ConvertsLab) {
  const std::string path = save(to_vips(quadrants()).colourspace(VIPS_INTERPRETATION_LABS), "lab.tif");
  EXPECT_THAT(pixel_of(read_still(path).pixels, 9, 9),
              Pointwise(DoubleNear(300), {200 * 257, 40 * 257, 40 * 257}));
}

TEST_F(Read, ScalesByAPgmsMaximum) {
  const cv::Mat ten_bits = read_still(folder.write("a.pgm", "P5 3 1 1023\n\0\0\x02\0\x03\xff"s)).pixels;
  EXPECT_TRUE(same_pixels(ten_bits, cv::Mat_<ushort>({1, 3}, {0, 32800, 65535})));
  const cv::Mat four_bits = read_still(folder.write("b.pgm", "P2 3 1 15\n0 5 15\n")).pixels;
  EXPECT_TRUE(same_pixels(four_bits, cv::Mat_<uchar>({1, 3}, {0, 85, 255})));
}

TEST_F(Read, BringsEverySampleLayoutToAPlainOne) {
  const auto read_back = [&](double value, VipsBandFormat format) {
    const VImage flat = VImage::black(4, 4).cast(format).new_from_image(value);
    const cv::Mat pixels = read_still(save(flat, "a.tif")).pixels;
    return pixel_of(pixels, 1, 1).front() / Shape::of(pixels).white();
  };
  EXPECT_NEAR(read_back(-64, VIPS_FORMAT_CHAR), 0.25, 0.002);
  EXPECT_NEAR(read_back(16384, VIPS_FORMAT_SHORT), 0.75, 0.002);
  EXPECT_NEAR(read_back(0x1p30, VIPS_FORMAT_UINT), 0.25, 0.002);
  EXPECT_EQ(read_back(-95, VIPS_FORMAT_INT), -95);
  EXPECT_NEAR(read_back(0.3, VIPS_FORMAT_DOUBLE), 0.3, 0.002);
  EXPECT_EQ(read_back(2.5, VIPS_FORMAT_FLOAT), 2.5);
}

TEST_F(Read, PutsTheLastRowOfAPfmOnTop) {
  const cv::Mat pixels = read_still(folder.write("a.pfm", "Pf\n1 2\n1.0\n\x3e\x80\0\0\x3f\x40\0\0"s)).pixels;
  EXPECT_TRUE(same_pixels(pixels, cv::Mat_<float>({2, 1}, {0.75F, 0.25F})));
}

TEST_F(Read, KeepsTransparencyInAPalette) {
  cv::Mat image(8, 8, CV_8UC4, cv::Scalar(200, 40, 40, 255));
  image.rowRange(0, 4).setTo(0);
  for (const char* name : {"a.png[palette]", "a.gif"}) {
    const cv::Mat pixels = read_still(save(to_vips(image), name)).pixels;
    EXPECT_EQ(pixel_of(pixels, 1, 1).at(3), 0) << name;
    EXPECT_THAT(pixel_of(pixels, 1, 6), ElementsAre(200, 40, 40, 255)) << name;
  }
}

TEST_F(Read, GoesByContentAndTakesNamesAsNames) {
  for (const std::string format : {"jpg", "png", "tif", "webp", "gif", "heic", "avif", "bmp", "ppm"}) {
    const std::string odd_name = folder / "100% 写真 a:b[1].PNG[0]";
    std::filesystem::rename(save(to_vips(quadrants()), "a." + format), odd_name);
    const std::vector<double> red = pixel_of(read_still(odd_name).pixels, 9, 9);
    EXPECT_THAT(std::vector(red.begin(), red.begin() + 3), Pointwise(DoubleNear(6), {200, 40, 40})) << format;
  }
}

TEST_F(Read, GivesEveryPageAndItsMoment) {
  for (const std::string name : {"a.tif", "a.gif", "a.webp[lossless]"}) {
    StillReader reader(save(three_pages(), name));
    ASSERT_EQ(reader.page_count(), 3) << name;
    cv::Mat pixels;
    for (const int page : {0, 1, 2, 2}) {
      reader.seek(page);
      reader.read(pixels);
      EXPECT_EQ(pixels.size(), cv::Size(96, 64));
      EXPECT_EQ(pixel_of(pixels, 9, 9).front(), 200 >> page) << name;
    }
    EXPECT_FLOAT_EQ(reader.time().seconds, name == "a.tif" ? 0 : 0.35F);
  }
}

TEST_F(Read, WarnsOfAnAnimatedPng) {
  std::string png = read_file(save(to_vips(quadrants()), "a.png"));
  EXPECT_THAT(read_still(folder / "a.png").warnings, testing::IsEmpty());
  png.insert(33, "\0\0\0\010acTL\0\0\0\2\0\0\0\0\xf3\x8d\x93\x70"s);
  EXPECT_THAT(read_still(folder.write("b.png", png)).warnings, ElementsAre(HasSubstr("first frame")));
}

TEST_F(Read, MakesAProfileOfAnUnusualGammaInAPng) {
  const std::string png = read_file(save(to_vips(quadrants()), "a.png"));
  const auto profile_with = [&](const std::string& chunks) {
    return profile_of(read_still(folder.write("b.png", std::string(png).insert(33, chunks))).metadata);
  };
  const std::string linear = "\0\0\0\4gAMA\0\1\x86\xa0\x31\xe8\x96\x5f"s;
  EXPECT_TRUE(profile_with(linear));
  EXPECT_FALSE(profile_with("\0\0\0\4gAMA\0\0\xb1\x8f\x0b\xfc\x61\x05"s));
  EXPECT_FALSE(profile_with("\0\0\0\1sRGB\0\xae\xce\x1c\xe9"s + linear));
}

TEST_F(Read, RefusesATruncatedFileOfEveryFormat) {
  const VImage picture = to_vips(test_picture({120, 90, 3}));
  std::vector<std::string> paths{save(three_pages(), "pages.gif"), save(three_pages(), "pages.tif"),
                                 save(three_pages(), "pages.webp")};
  for (const char* name : {"a.jpg", "b.jpg[interlace]", "a.png", "b.png[interlace]", "a.tif", "a.webp",
                           "a.gif", "a.heic", "a.bmp", "a.ppm"}) {
    paths.push_back(save(picture, name));
  }
  for (const std::string& path : paths) {
    read_every_page(path);
    std::filesystem::resize_file(path, std::filesystem::file_size(path) * 4 / 5);
    EXPECT_THAT([&] { read_every_page(path); },
                ThrowsMessage<IoError>(AllOf(HasSubstr(path), HasSubstr("cut short"))))
        << path;
  }
}

TEST_F(Read, WarnsOfDamageInsideAJpeg) {
  std::string jpeg = read_file(save(to_vips(test_picture({256, 256, 3})), "a.jpg"));
  EXPECT_THAT(read_still(folder / "a.jpg").warnings, testing::IsEmpty());
  jpeg.replace(jpeg.size() / 2, 2, "\xff\xd3");
  EXPECT_THAT(read_still(folder.write("b.jpg", jpeg)).warnings, ElementsAre(HasSubstr("faults")));
}

TEST_F(Read, SaysWhyAFileIsNoImage) {
  EXPECT_THAT([&] { read_still(folder / "gone.png"); }, ThrowsMessage<IoError>(HasSubstr("No such file")));
  EXPECT_THAT([&] { read_still(folder.write("a.png", "")); }, ThrowsMessage<IoError>(HasSubstr("empty")));
  EXPECT_THAT([&] { read_still(folder.write("b.png", "a shopping list")); },
              ThrowsMessage<IoError>(HasSubstr("not an image")));
}

TEST_F(Read, RefusesTooManyPixelsFromTheHeader) {
  // A header that claims 4 gigapixels; decoding would have said "cut short".
  std::string jpeg = read_file(save(to_vips(quadrants()), "a.jpg[strip]"));
  jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xfa\0\xfa\0"s);
  EXPECT_THAT([&] { StillReader(folder.write("bomb.jpg", jpeg)); },
              ThrowsMessage<IoError>(AllOf(HasSubstr("64000x64000"), HasSubstr("--max-pixels"))));

  const std::string pages = save(three_pages(), "a.tif");
  read_every_page(pages, {96 * 64 * 3});
  EXPECT_THAT([&] { read_every_page(pages, {96 * 64 * 3 - 1}); },
              ThrowsMessage<IoError>(HasSubstr("3 pages")));
}

TEST_F(Read, ShrinksAJpegOnLoadButStaysAboveTheTarget) {
  StillReader reader(save(to_vips(test_picture({803, 641, 3})), "a.jpg"));
  reader.shrink_toward({100, 80});
  cv::Mat pixels;
  reader.read(pixels);
  EXPECT_EQ(pixels.size(), cv::Size(200, 160));
}

TEST_F(Read, DrawsTheTestPicture) {
  EXPECT_TRUE(same_pixels(read_still("test:31x17:gray").pixels, test_picture({31, 17, 1})));
  for (const char* wrong :
       {"test:", "test:31", "test:0x5", "test:-3x5", "test:3x5:blue", "test:99999999999x1"}) {
    EXPECT_THROW(read_still(wrong), UsageError) << wrong;
  }
}

}  // namespace
}  // namespace cvocl::test
