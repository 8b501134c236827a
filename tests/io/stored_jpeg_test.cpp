#include <gmock/gmock.h>

#include <filesystem>

#include "core/test_picture.hpp"
#include "fixtures.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Jpeg = StillTest;

/// Files that differ only in `size` have the same segments.
std::string described_jpeg(cv::Size size, int orientation, const char* date) {
  const auto encoded = [](const VImage& image, bool strip) {
    VipsBlob* blob = image.jpegsave_buffer(VImage::option()->set("strip", strip));
    const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> bytes(VIPS_AREA(blob), vips_area_unref);
    return std::string(static_cast<const char*>(bytes->data), bytes->length);
  };
  VImage tagged = to_vips(quadrants());
  tagged.set(VIPS_META_ORIENTATION, orientation);
  tagged.set("exif-ifd2-DateTimeOriginal", date);
  const std::string head = encoded(tagged, false);
  const std::string body = encoded(to_vips(test_picture({size.width, size.height, 3})), true);
  return head.substr(0, head.find("\xFF\xDB")) + body.substr(body.find("\xFF\xDB"));
}

TEST_F(Jpeg, KeepsItsOwnSizeTurnAndDateAmongSimilarFiles) {
  for (const char* date : {"2020:01:02 03:04:05", "2020:01:02 03:04:06"}) {
    for (const int orientation : {1, 6}) {
      for (const cv::Size size : {cv::Size(40, 24), cv::Size(33, 71)}) {
        const std::string input = folder.write("in.jpg", described_jpeg(size, orientation, date));
        const VImage upright = VImage::new_from_file(input.c_str()).autorot();
        EXPECT_EQ((to_vips(read_still(input).pixels) - upright).abs().max(), 0);
        convert(input, "out.jpg");
        const VImage written = load("out.jpg");
        EXPECT_EQ(written.width(), upright.width());
        EXPECT_THAT(written.get_string("exif-ifd2-DateTimeOriginal"), HasSubstr(date));
        EXPECT_THAT(written.get_string("exif-ifd2-PixelXDimension"),
                    StartsWith(std::to_string(upright.width()) + " "));
      }
    }
  }
}

TEST_F(Jpeg, GivesItsBytesAndHoldsNoDescriptor) {
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const std::string file = described_jpeg({64, 48}, 6, "2021:01:01 00:00:00");
  const std::string path = folder.write("a.jpg", file);
  const auto before = descriptors();
  StillReader reader(path);
  EXPECT_EQ(descriptors(), before);
  const StoredJpeg stored = reader.stored_jpeg().value_or(StoredJpeg{});
  EXPECT_EQ(std::string(stored.bytes.begin(), stored.bytes.end()), file);
  EXPECT_EQ(stored.turn, (Turn{.transpose = true, .mirror_x = true}));

  reader.shrink_toward({6, 8});
  EXPECT_FALSE(reader.stored_jpeg());
  EXPECT_FALSE(StillReader(save(to_vips(quadrants()), "a.png")).stored_jpeg());
  EXPECT_FALSE(StillReader(save(to_vips(quadrants()).colourspace(VIPS_INTERPRETATION_CMYK), "cmyk.jpg"))
                   .stored_jpeg());
}

TEST_F(Jpeg, ForetellsTheSegmentsThatAreWritten) {
  const Metadata described =
      read_still(folder.write("in.jpg", described_jpeg({8, 8}, 3, "2022:01:01 00:00:00"))).metadata;
  for (const Metadata& metadata : {Metadata(), described}) {
    for (const Shape& shape : {Shape{301, 7, 3}, {5, 260, 1}}) {
      for (const bool strip : {false, true}) {
        write_still(folder / "a.jpg", test_picture(shape), metadata, {.strip = strip});
        const std::string segments = jpeg_segments(shape, metadata, {.strip = strip}).value_or("none");
        EXPECT_THAT(read_file(folder / "a.jpg"), StartsWith("\xFF\xD8" + segments + "\xFF\xDB"));
      }
    }
  }
}

TEST_F(Jpeg, HasNoSegmentsForPixelsThatMustChangeFirst) {
  const VImage wide =
      to_vips(quadrants()).icc_transform("p3", VImage::option()->set("input_profile", "srgb"));
  const Metadata profiled = read_still(save(wide, "a.jpg")).metadata;
  EXPECT_TRUE(jpeg_segments({8, 8, 3}, profiled, {}));
  EXPECT_FALSE(jpeg_segments({8, 8, 3}, profiled, {.strip = true}));
  EXPECT_FALSE(jpeg_segments({8, 8, 4}, {}, {}));
  EXPECT_FALSE(jpeg_segments({8, 8, 3, Depth::u16}, {}, {}));
  EXPECT_FALSE(jpeg_segments({65501, 1, 3}, {}, {}));
}

}  // namespace
}  // namespace cvocl::test
