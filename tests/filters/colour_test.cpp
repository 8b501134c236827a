#include <fmt/format.h>
#include <sys/stat.h>

#include <opencv2/imgproc.hpp>

#include "core/test_picture.hpp"
#include "filters/common/cube_file.hpp"
#include "filters/compose.hpp"
#include "support/known_pixels.hpp"
#include "support/scratch.hpp"

namespace cvocl {
namespace {

using test::gives;
using test::refusal;
using testing::HasSubstr;

cv::Mat3b colour(uchar red, uchar green, uchar blue) {
  return cv::Mat3b(1, 1, cv::Vec3b(red, green, blue));
}

TEST(Colour, PointsGiveKnownValues) {
  EXPECT_TRUE(gives("invert", colour(0, 100, 255), colour(255, 155, 0)));
  EXPECT_TRUE(gives("gamma:2", colour(0, 64, 255), colour(0, 128, 255)));
  EXPECT_TRUE(gives("contrast:3:5", colour(10, 128, 150), colour(0, 134, 200)));
  EXPECT_TRUE(gives("saturation:0", colour(255, 0, 0), colour(76, 76, 76)));
  EXPECT_TRUE(gives("saturation:2", colour(150, 100, 100), colour(185, 85, 85)));
  EXPECT_TRUE(gives("depth:16", cv::Mat1b({0, 1, 255}), cv::Mat1w({0, 257, 65535})));
}

TEST(Colour, FloatsAreNotClamped) {
  EXPECT_TRUE(gives("gamma:2", cv::Mat1f({-0.5F, 0, 0.25F, 4}), cv::Mat1f({-0.5F, 0, 0.5F, 2}), {0.01}));
}

TEST(Colour, FloatsOfAnySizeSaturate) {
  const cv::Mat1f floats({-INFINITY, -1e20F, NAN, 0.2F, 65504, 1e20F, INFINITY});
  // Wide enough for OpenCV's vector code.
  const auto wide = [](const cv::Mat& column) { return cv::repeat(column, 1, 37); };
  const cv::Mat bytes = wide(cv::Mat1b({0, 0, 0, 51, 255, 255, 255}));
  EXPECT_TRUE(gives("depth:8", wide(floats), bytes));
  EXPECT_TRUE(gives("depth:16", wide(floats), wide(cv::Mat1w({0, 0, 0, 13107, 65535, 65535, 65535}))));
}

TEST(Colour, ColormapIsOpenCvsInEitherOrder) {
  const cv::Mat gray = test_picture({40, 30}, 1);
  cv::Mat expected;
  cv::applyColorMap(gray, expected, cv::COLORMAP_JET);
  EXPECT_TRUE(gives("colormap:jet", gray, expected, {}, ChannelOrder::bgr));
  cv::cvtColor(expected, expected, cv::COLOR_BGR2RGB);
  EXPECT_TRUE(gives("colormap:jet", gray, expected));
}

class Lut : public testing::Test {
 protected:
  std::string chain_for(std::string_view text) const {
    return "lut:" + escape_for_chain(scratch_.write("a.cube", text));
  }

  test::Scratch scratch_;
};

TEST_F(Lut, RedVariesFastestInACube) {
  std::string text = "LUT_3D_SIZE 2\n";
  for (int i = 0; i < 8; ++i) text += fmt::format("{} {} {}\n", i / 2 % 2, i / 4, i % 2);
  EXPECT_TRUE(gives(chain_for(text), colour(10, 200, 90), colour(200, 90, 10)));
  EXPECT_TRUE(gives(chain_for(text), colour(90, 200, 10), colour(10, 90, 200), {}, ChannelOrder::bgr));
}

TEST_F(Lut, CurvesFollowTheirDomain) {
  const std::string chain =
      chain_for("LUT_1D_SIZE 3\nDOMAIN_MIN 0 0.2 0\nDOMAIN_MAX 2 1 0.5\n0 0 1\n0.4 0.6 0.8\n1 1 0.2\n");
  EXPECT_TRUE(gives(chain, colour(255, 102, 200), colour(102, 76, 51), {1}));
  EXPECT_TRUE(
      gives(chain, cv::Mat3f(1, 1, {1.5F, 0.4F, 0.125F}), cv::Mat3f(1, 1, {0.7F, 0.3F, 0.9F}), {0.01}));
}

TEST_F(Lut, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {"\xEF\xBB\xBFLUT_1D_SIZE\u00A02\r\n0 0 0\r\n1 0.5 0.25\r\n\r\n",
                           "# caf\xE9\rTITLE \"No. #1\"\rlut_1d_size\t2\r  0\t0 0 # black\r+1. .5 2.5E-01"}) {
    EXPECT_THAT(read_cube_file(scratch_.write("a.cube", text)).entries,
                testing::ElementsAre(cv::Vec3f(0, 0, 0), cv::Vec3f(1, 0.5F, 0.25F)));
  }
}

TEST_F(Lut, ErrorsNameTheFileAndTheLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "a.cube:1: the file ends with no LUT_1D_SIZE"},
           {"\n0 0 0\n", "a.cube:2: a colour before the size"},
           {"LUT_3D_SIZE 130\n", "a.cube:1: the size is 130; export the table with a whole size in 2..129"},
           {"LUT_1D_SIZE 65537\n", "a whole size in 2..65536"},
           {"LUT_1D_SIZE 2\n0 2e30 0\n", "a.cube:2: \"2e30\" is not a usable number"},
           {"LUT_1D_SIZE 2\nLUT_3D_SIZE 2\n", "a.cube:2: a second size"},
           {"LUT_3D_SIZE 2\r\n0 0 0\r\n", "a.cube:2: the file ends after 1 of its 8 colours"},
           {"LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1\n", "a.cube:4: more than the 2 colours"},
           {"LUT_1D_SIZE 2\n0 0\n", "a.cube:2: this line needs 3 numbers and has 2"},
           {"LUT_1D_SIZE 2\n0 0,5 0\n", "a.cube:2: \"0,5\" is not a usable number"},
           {"LUT_1D_SIZE 2\n0 nan 0\n", "a.cube:2: \"nan\" is not a usable number"},
           {"LUT_SIZE 2\n", "a.cube:1: \"LUT_SIZE\" is neither"},
           {"DOMAIN_MAX 1 0 1\nLUT_1D_SIZE 2\n0 0 0\n1 1 1\n", "a.cube:1: the domain is empty"}}) {
    EXPECT_THAT(refusal(chain_for(text)), HasSubstr(message));
  }
  EXPECT_THAT(refusal("lut:missing.cube"), HasSubstr("cannot read missing.cube"));
}

TEST_F(Lut, RefusesAHugeFileAndAPipeUnread) {
  const std::string chain = chain_for("");
  std::filesystem::resize_file(scratch_ / "a.cube", (160 << 20) + 1);
  EXPECT_THAT(refusal(chain), HasSubstr("limit of 160 MiB"));
  ASSERT_EQ(mkfifo((scratch_ / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(refusal("lut:" + scratch_ / "pipe"), HasSubstr("it is a pipe"));
}

TEST(Colour, PosterizeKeepsTheNearestLevelAndAlpha) {
  const cv::Mat input = (cv::Mat4b(1, 2) << cv::Vec4b(42, 43, 127, 7), cv::Vec4b(128, 212, 213, 200));
  const cv::Mat expected = (cv::Mat4b(1, 2) << cv::Vec4b(0, 85, 85, 7), cv::Vec4b(170, 170, 255, 200));
  EXPECT_TRUE(test::gives("posterize:4", input, expected));
}

TEST(Colour, AThresholdBetweenLevelsKeepsItsWholeSample) {
  const Shape deep{1, 1, 1, Depth::u16};
  for (int sample = 0; sample <= 65535; ++sample) ASSERT_EQ(in_samples(sample / 257.0, deep), sample);
  EXPECT_DOUBLE_EQ(in_samples(0.5, deep), 128.5);
  EXPECT_TRUE(
      test::gives("threshold:3.891050583", cv::Mat1w({1, 2}, {1000, 1001}), cv::Mat1w({1, 2}, {0, 65535})));
}

}  // namespace
}  // namespace cvocl
