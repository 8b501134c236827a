#include <gmock/gmock.h>

#include <filesystem>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "fixtures.hpp"
#include "io/still/libvips_versions.hpp"
#include "io/still/png_chunks.hpp"
#include "io/still/png_decoder.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {
namespace {

using std::filesystem::file_size;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Png = StillTest;

cv::Mat noise(const Shape& shape) {
  cv::Mat pixels(shape.size(), shape.cv_type());
  cv::RNG(7).fill(pixels, cv::RNG::UNIFORM, 0, shape.white() + 1);
  return pixels;
}

/// Each pixel is near its neighbours, but equals none.
cv::Mat grainy(const Shape& shape) {
  cv::Mat pixels;
  cv::resize(noise(shape.with_size({9, 9})), pixels, shape.size(), 0, 0, cv::INTER_CUBIC);
  return pixels + noise(shape) / 100;
}

cv::Mat page_of_text() {
  cv::Mat page(400, 640, CV_8UC3, cv::Scalar(30, 30, 40));
  for (int line = 1; line < 25; ++line) {
    cv::putText(page, "Line " + std::to_string(line * 7919) + " of a page in a window",
                {line % 4 * 20, line * 16}, cv::FONT_HERSHEY_PLAIN, 1, cv::Scalar(250, 200, line % 3 * 100),
                1, cv::LINE_AA);
  }
  return page;
}

std::vector<Shape> every_layout(cv::Size size) {
  std::vector<Shape> shapes;
  for (const Depth depth : {Depth::u8, Depth::u16}) {
    for (int channels = 1; channels <= 4; ++channels)
      shapes.push_back({size.width, size.height, channels, depth});
  }
  return shapes;
}

/// Empty where the file is left to libvips.
cv::Mat decoded_plainly(const std::string& file, const Shape& shape) {
  cv::Mat pixels(shape.size(), shape.cv_type());
  const auto place = [&](const cv::Mat& band, int top) { Turn{}.place(band, top, pixels); };
  return decode_plain_png(bytes_of(file), shape, place) ? pixels : cv::Mat();
}

TEST_F(Png, WritesWhatLibvipsReadsBack) {
  std::vector<cv::Mat> pictures{page_of_text(), page_of_text()({5, 5, 99, 70}), noise({700, 600, 3})};
  for (const cv::Size size : {cv::Size(1, 1), {1, 40}, {40, 1}, {301, 203}}) {
    for (const Shape& shape : every_layout(size)) {
      pictures.push_back(grainy(shape));
      // Stripes, which suit one filter each.
      pictures.push_back(cv::repeat(pictures.back().row(0), shape.height, 1));
      pictures.push_back(cv::repeat(grainy(shape).col(0), 1, shape.width));
    }
  }
  for (const cv::Mat& picture : pictures) {
    write_still(folder / "a.png", picture);
    ASSERT_EQ(shape_of(load("a.png")), Shape::of(picture));
    EXPECT_EQ((load("a.png") - to_vips(picture.clone())).abs().max(), 0) << to_string(Shape::of(picture));
  }
}

TEST_F(Png, PacksPhotographsBetterThanLibvipsAndTextAsWell) {
  const auto size_beside_libvips = [&](const cv::Mat& picture) {
    write_still(folder / "a.png", picture);
    return 1.0 * file_size(folder / "a.png") / file_size(save(to_vips(picture), "b.png[filter=none]"));
  };
  EXPECT_LT(size_beside_libvips(grainy({640, 400, 3})), 0.8);
  EXPECT_LT(size_beside_libvips(page_of_text()), 1.1);
}

TEST_F(Png, KeepsTheChunksThatLibvipsWrites) {
  const auto field_text = [](const VImage& image, const char* field) {
    char* text = nullptr;
    EXPECT_EQ(vips_image_get_as_string(image.get_image(), field, &text), 0) << field;
    const std::unique_ptr<char, decltype(&g_free)> owner(text, g_free);
    return std::string(text != nullptr ? text : "");
  };
  VImage image = to_vips(grainy({301, 70, 3}))
                     .icc_transform("p3", VImage::option()->set("input_profile", "srgb"))
                     .copy();
  image.set("exif-ifd2-DateTimeOriginal", "2020:01:02 03:04:05");
  image = VImage::new_from_file(save(image, "in.jpg").c_str()).copy();
  image.set("png-comment-0-Title", "A title");
  vips_image_set_blob_copy(image.get_image(), VIPS_META_XMP_NAME, "<x>Caption</x>", 14);
  const std::string input = save(image, "in.png");
  convert(input, "ours.png");
  const VImage ours = load("ours.png");
  const VImage theirs = load("in.png");
  std::vector<const char*> fields{VIPS_META_ICC_NAME, VIPS_META_XMP_NAME};
  if (libvips::knows_exif_in_png()) fields.push_back("exif-ifd2-DateTimeOriginal");
  for (const char* field : fields) EXPECT_EQ(field_text(ours, field), field_text(theirs, field)) << field;
  EXPECT_THAT(read_file(folder / "ours.png"), HasSubstr("Title"));
}

TEST_F(Png, KeepsBothResolutions) {
  // Into a PNG, libvips 8.15 and 8.16 would write the first one twice.
  const VImage image =
      to_vips(grainy({31, 7, 3})).copy(VImage::option()->set("xres", 12.0)->set("yres", 6.0));
  convert(save(image, "in.tif"), "once.png");
  convert(folder / "once.png", "twice.png");
  const VImage twice = load("twice.png");
  EXPECT_EQ(cv::Vec2d(twice.xres(), twice.yres()), cv::Vec2d(12, 6));
}

TEST_F(Png, UndoesEveryFilterInEveryLayout) {
  for (const cv::Size size : {cv::Size(1, 1), {37, 35}}) {
    for (const Shape& shape : every_layout(size)) {
      const cv::Mat picture = noise(shape);
      for (const std::string filter : {"none", "sub", "up", "avg", "paeth", "all"}) {
        const std::string file = read_file(save(to_vips(picture), "a.png[filter=" + filter + "]"));
        EXPECT_TRUE(same_pixels(decoded_plainly(file, shape), picture)) << filter << " " << to_string(shape);
      }
    }
  }
}

TEST_F(Png, LeavesUnusualAndDamagedFilesToLibvips) {
  const Shape shape{40, 30, 3};
  const cv::Mat picture = noise(shape);
  const std::string interlaced = save(to_vips(picture), "a.png[interlace]");
  EXPECT_TRUE(decoded_plainly(read_file(interlaced), shape).empty());
  EXPECT_TRUE(same_pixels(read_still(interlaced).pixels, picture));

  const std::string file = read_file(save(to_vips(picture), "a.png[strip]"));
  for (std::size_t at = kPngSignature.size(); at < file.size(); at += 7) {
    std::string damaged = file;
    damaged[at] ^= 0x10;
    EXPECT_TRUE(decoded_plainly(damaged, shape).empty()) << at;
    EXPECT_TRUE(decoded_plainly(file.substr(0, at), shape).empty()) << at;
  }

  // Sound chunks, but a row too few for the header.
  const std::string header = file.substr(16, 13).replace(4, 4, big_endian_bytes(shape.height + 1));
  const std::string checksum = png_chunk_tail({"IHDR", bytes_of(header)});
  const std::string lacking = folder.write("b.png", std::string(file).replace(16, 17, header + checksum));
  EXPECT_THAT([&] { read_still(lacking); }, ThrowsMessage<IoError>(HasSubstr("cut short")));
}

}  // namespace
}  // namespace cvocl::test
