#include <fmt/format.h>
#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "codecs/codec_check.hpp"
#include "codecs/fixtures.hpp"
#include "core/test_picture.hpp"
#include "io/jpeg_bytes.hpp"
#include "support/device.hpp"
#include "support/extreme_pictures.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {
namespace {

JpegStyle some_style(cv::RNG& random) {
  static const std::vector<std::pair<cv::Size, cv::Size>> kSamplings{
      {{2, 2}, {1, 1}}, {{1, 1}, {1, 1}}, {{2, 1}, {1, 1}}, {{1, 2}, {1, 1}},
      {{4, 1}, {1, 1}}, {{4, 2}, {1, 1}}, {{2, 2}, {1, 2}}, {{2, 2}, {2, 1}},
      {{1, 2}, {1, 2}}, {{3, 1}, {1, 1}}, {{1, 4}, {1, 1}}, {{2, 4}, {1, 1}}};
  const auto& [luma, chroma] = kSamplings[random(kSamplings.size())];
  return {.quality = random(4) == 0 ? 100 : random.uniform(1, 101),
          .luma = luma,
          .chroma = chroma,
          .optimised = random(2) == 0,
          .restart_interval = random(3) == 0 ? random.uniform(1, 30) : 0,
          .one_huffman_table = random(10) == 0};
}

std::vector<CodecCase> some_files(cv::RNG& random, int count, int longest_side) {
  std::vector<CodecCase> cases;
  for (int i = 0; i < count; ++i) {
    const auto side = [&] { return random.uniform(1, random(3) == 0 ? 18 : longest_side); };
    const cv::Mat picture = some_picture(random, {side(), side()}, random(5) == 0 ? 1 : 3);
    cases.push_back({.file = make_jpeg(picture, some_style(random)), .orientation = random.uniform(1, 9)});
  }
  return cases;
}

void expect_libjpegs_results(const std::vector<CodecCase>& cases, const std::vector<CodecResult>& results,
                             int quality) {
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const cv::Mat expected = cases[i].pixels.empty() ? through_libjpeg(cases[i]) : cases[i].pixels;
    SCOPED_TRACE(fmt::format("case {} at quality {}: {}", i, quality, to_string(Shape::of(expected))));
    ASSERT_FALSE(results[i].pixels.empty());
    ASSERT_TRUE(same_pixels(results[i].pixels, expected));
    ASSERT_TRUE(results[i].file == encode_jpeg(expected, quality));
  }
}

TEST(Jpeg, MixedFilesInOneBatchEqualLibjpegs) {
  cv::RNG random(1);
  for (const int quality : {90, 97}) {
    const std::vector<CodecCase> cases =
        is_simulated() ? some_files(random, 12, 40) : some_files(random, 600, 200);
    expect_libjpegs_results(cases, through_device(cases, quality), quality);
  }
}

TEST(Jpeg, SmallWorkGroupsGiveTheSame) {
  cv::RNG random(2);
  const std::vector<CodecCase> cases =
      is_simulated() ? some_files(random, 6, 60) : some_files(random, 100, 200);
  expect_libjpegs_results(cases, through_device(cases, 90, "copy", 8), 90);
}

TEST(Jpeg, TheEncoderEqualsLibjpegAtEveryQuality) {
  cv::RNG random(3);
  for (int quality = 100; quality >= 1; quality -= is_simulated() ? 99 : 1) {
    std::vector<CodecCase> cases;
    for (const int channels : {1, 3}) {
      const cv::Size size(random.uniform(1, 40), random.uniform(1, 40));
      cases.push_back({.pixels = some_picture(random, size, channels)});
      for (const NamedPicture& picture : extreme_pictures({size.width, size.height, channels}))
        cases.push_back({.pixels = picture.pixels});
    }
    expect_libjpegs_results(cases, through_device(cases, quality), quality);
  }
}

/// Anywhere in the file, but mostly in its scan.
std::string mutated(cv::RNG& random, std::string file) {
  const std::size_t scan = file.rfind("\xFF\xDA");
  const std::size_t first = random(3) == 0 ? 2 : scan + 8;
  for (int count = random.uniform(1, 4); count > 0 && file.size() > first; --count) {
    const std::size_t at = first + random(file.size() - first);
    const std::size_t run = 1 + random(300);
    switch (random(8)) {
      case 0:
        file.erase(at, run);
        break;
      case 1:
        file.insert(at, run, static_cast<char>(random(255)));
        break;
      case 2:
        file.insert(at, {'\xFF', static_cast<char>(0xD0 + random(10))});
        break;
      case 3:
        file.insert(at, {'\xFF', 0, '\xFF', 0, '\xFF', 0});
        break;
      case 4:
        file[at] = static_cast<char>(random(256));
        break;
      default:
        file[at] = static_cast<char>(file[at] ^ 1 << random(8));
    }
  }
  return file;
}

TEST(Jpeg, ADamagedFileIsRefusedOrRightAndSpoilsNoOther) {
  cv::RNG random(4);
  const std::vector<CodecCase> sound =
      is_simulated() ? some_files(random, 10, 40) : some_files(random, 150, 120);
  std::vector<CodecCase> cases;
  constexpr int kMutants = 15;
  for (const CodecCase& original : sound) {
    cases.push_back(original);
    for (int i = 0; i < kMutants; ++i)
      cases.push_back({mutated(random, original.file), {}, original.orientation});
  }
  const std::vector<CodecResult> results = through_device(cases);
  int taken = 0;
  int refused = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    SCOPED_TRACE(i);
    const bool is_sound = i % (kMutants + 1) == 0;
    if (!is_sound) ++(results[i].pixels.empty() ? refused : taken);
    if (!is_sound && results[i].pixels.empty()) continue;
    const cv::Mat expected = through_libjpeg(cases[i]);
    ASSERT_FALSE(expected.empty()) << "the device took a file in which libjpeg finds a fault";
    ASSERT_TRUE(same_pixels(results[i].pixels, expected));
  }
  EXPECT_GT(taken, std::ssize(sound));
  EXPECT_GT(refused, std::ssize(sound));
}

TEST(Jpeg, ThePartOfTheDoctorPasses) {
  const Target target = target_of(device().info());
  ocl::TripSite site(device());
  const auto on_device = [&](const auto& work) { work(site); };
  ocl::ProgramTrials trials(on_device);
  EXPECT_EQ(check_codec(DeviceCodec(target, trials), target, on_device), std::nullopt);

  const auto spoilt = [](jpeg::Kernels& kernels, const std::string& constant) {
    std::string source = kernels.program->source;
    source.replace(source.find(constant), constant.size(), "20000");
    kernels.program = std::make_shared<const ocl::ProgramText>(source, "");
  };
  if (is_simulated()) return;
  DeviceCodec codec(target, trials);
  spoilt(codec.encoder, "19595");
  EXPECT_EQ(check_codec(codec, target, on_device), "its encoded files differ from libjpeg's");
  spoilt(codec.decoder, "22554");
  EXPECT_EQ(check_codec(codec, target, on_device), "its decoded pixels differ from libjpeg's");
}

TEST(LargeJpeg, OnlyPicturesThatRepeatNeedTheHost) {
  cv::RNG random(5);
  cv::Mat grain(1201, 2003, CV_8UC3);
  random.fill(grain, cv::RNG::UNIFORM, 0, 12);
  const cv::Mat photograph = test_picture(Shape::of(grain)) + grain;
  cv::Mat product(3000, 4000, CV_8UC3, cv::Scalar::all(255));
  photograph.copyTo(product({cv::Point(999, 900), photograph.size()}));
  const cv::Mat stripes = cv::repeat(20 * grain({0, 0, 8, 1}), 1200, 250);

  std::vector<CodecCase> cases;
  for (const cv::Mat& picture : {photograph, product, stripes}) {
    for (const JpegStyle& style :
         {JpegStyle{}, {.luma = {1, 1}, .optimised = true}, {.restart_interval = 500}})
      cases.push_back({make_jpeg(picture, style)});
  }
  const std::vector<CodecResult> results = through_device(cases);
  expect_libjpegs_results(cases, results, 90);
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(results[i].needed_the_host) << i;
  EXPECT_TRUE(std::ranges::any_of(results, &CodecResult::needed_the_host));
}

TEST(LargeJpeg, SidesAsLongAsLibjpegAllows) {
  cv::RNG random(6);
  std::vector<CodecCase> cases;
  for (const cv::Size size : {cv::Size(65500, 3), cv::Size(1, 65500)}) {
    for (const int orientation : {1, 6})
      cases.push_back({make_jpeg(some_picture(random, size, 3), some_style(random)), {}, orientation});
  }
  expect_libjpegs_results(cases, through_device(cases), 90);
}

TEST(JpegHeader, NamesWhatIsLeftToLibjpeg) {
  const cv::Mat picture = test_picture({24, 16, 3});
  const auto refusal = [](const std::string& file) {
    const auto parsed = jpeg::parse_header(bytes_of(file));
    return std::holds_alternative<jpeg::Refusal>(parsed) ? std::get<jpeg::Refusal>(parsed) : "taken";
  };
  EXPECT_EQ(refusal(make_jpeg(picture, {.progressive = true})), "is progressive");
  EXPECT_EQ(refusal(make_jpeg(test_picture({24, 16, 4}))), "is neither gray nor YCbCr");
  EXPECT_EQ(refusal(make_jpeg(picture, {.luma = {1, 1}, .chroma = {2, 2}})), "has an unusual subsampling");
  const std::string file = make_jpeg(picture);
  EXPECT_EQ(refusal(file), "taken");
  for (std::size_t length = 0; length < file.rfind("\xFF\xDA") + 14; ++length)
    ASSERT_EQ(refusal(file.substr(0, length)), jpeg::kDamaged) << length;

  std::string huge = file;
  huge.replace(huge.find("\xFF\xC0") + 5, 4, "\xF0\xF0\xF0\xF0");
  EXPECT_EQ(refusal(huge), jpeg::kDamaged);
}

TEST(Jpeg, CamerasHabitsAreTaken) {
  const std::string file = make_jpeg(test_picture({40, 24, 3}), {.luma = {2, 1}, .restart_interval = 3});
  const std::size_t tables = file.find("\xFF\xC4");
  const std::string without_tables = file.substr(0, tables) + file.substr(file.find("\xFF\xDD", tables));
  const std::string body = file.substr(0, file.size() - 2);
  std::vector<CodecCase> cases;
  for (const std::string& variant :
       {without_tables, file + "a video follows", body + std::string(600, 0) + "\xFF\xD9",
        body + "\xFF\xFF\xFF\xD9", body + "\xFF\xD2\xFF\xD9"})
    cases.push_back({variant});
  expect_libjpegs_results(cases, through_device(cases), 90);
}

}  // namespace
}  // namespace cvocl::test
