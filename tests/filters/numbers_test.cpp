// The numbers of measure, otsu and objects, against values that are known by other means.

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <opencv2/imgproc.hpp>

#include "core/test_picture.hpp"
#include "filters/common/opencv_versions.hpp"
#include "graph/readings.hpp"
#include "runtime/graph_executor.hpp"
#include "support/extreme_pictures.hpp"
#include "support/known_pixels.hpp"

namespace cvocl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Known = std::map<std::string, double>;

constexpr float kNoNumber = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinite = std::numeric_limits<float>::infinity();

struct Measuring {
  Backend backend = Backend::tuned;
  ChannelOrder order = ChannelOrder::rgb;
  bool in_strips = false;
  bool raw_units = false;
  Tuning tuning;
};

std::vector<Row> table_of(const std::string& chain, const cv::Mat& input, const Measuring& how = {}) {
  const Shape shape = Shape::of(input, how.order);
  const auto wiring = std::make_shared<const Wiring>(
      wire(parse_chain(chain), {.result = false, .numbers = true, .raw_units = how.raw_units}));
  MemoryLimits limits;
  if (how.in_strips) limits.large_image = shape.bytes() / 2;
  GraphExecutor executor(std::make_shared<const Graph>(bind_graph(wiring, shape)), how.backend,
                         how.backend == Backend::cpu ? nullptr : &test::device(), {.tuning = how.tuning},
                         limits);
  Ports ports = ports_for(executor.graph(), {input});
  EXPECT_EQ(executor.run(ports).strips > 1, how.in_strips);
  std::vector<Row> rows = Readings(executor.graph(), ports.tallies).rows();
  std::erase_if(rows, [](const Row& row) { return !row.is_kept; });
  return rows;
}

Row row_of(const std::string& chain, const cv::Mat& input, const Measuring& how = {}) {
  return table_of(chain, input, how).at(0);
}

std::vector<std::string> column_names(const Row& row) {
  std::vector<std::string> names;
  std::ranges::transform(row.cells, std::back_inserter(names),
                         [](const Cell& cell) { return cell.column.name; });
  return names;
}

std::string phash_of(const cv::Mat& input, const Measuring& how = {}) {
  return std::get<std::string>(row_of("measure:phash", input, how).cells.at(0).number.value);
}

/// Whether the row has just these columns, each within its own tolerance and `slack`.
testing::AssertionResult has_numbers(const Row& row, const Known& known, double slack = 0) {
  if (row.cells.size() != known.size())
    return testing::AssertionFailure() << testing::PrintToString(column_names(row));
  for (const auto& [column, number] : row.cells) {
    const double actual = std::get<double>(number.value);
    const double expected = known.at(column.name);
    if (std::isnan(expected) && std::isnan(actual)) continue;
    if (std::abs(actual - expected) <= (column.tolerance + slack) * std::max(std::abs(expected), 1.0))
      continue;
    return testing::AssertionFailure() << column.name << " is " << actual << " instead of " << expected;
  }
  return testing::AssertionSuccess();
}

Known numbers_in(const Row& row) {
  Known known;
  for (const auto& [column, number] : row.cells) known[column.name] = std::get<double>(number.value);
  return known;
}

/// The CPU's numbers are the known ones, to a double's rounding, and the device's are the CPU's.
testing::AssertionResult measures(const std::string& chain, const cv::Mat& input,
                                  const std::vector<Known>& known, Measuring how = {}) {
  const std::vector<Row> on_device = table_of(chain, input, how);
  how.backend = Backend::cpu;
  const std::vector<Row> on_cpu = table_of(chain, input, how);
  if (on_cpu.size() != known.size() || on_device.size() != known.size())
    return testing::AssertionFailure()
           << on_cpu.size() << " rows on cpu and " << on_device.size() << " on tuned";
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (auto result = has_numbers(on_cpu[i], known[i], 1e-11); !result) return result << " on cpu, row " << i;
    if (auto result = has_numbers(on_device[i], numbers_in(on_cpu[i])); !result)
      return result << " on tuned, row " << i;
  }
  return testing::AssertionSuccess();
}

bool only_small_sizes() {
  const char* sizes = std::getenv("CVOCL_TEST_SIZES");
  return sizes != nullptr && std::string_view(sizes) == "small";
}

/// Photographs of awkward sizes, and the extreme pictures.
std::vector<test::NamedPicture> pictures_to_measure(const Shape& type) {
  if (only_small_sizes()) return {{"a photograph", test_picture(type.with_size({37, 9}))}};
  std::vector<test::NamedPicture> pictures = test::extreme_pictures(type.with_size({67, 35}));
  for (const cv::Size size : {cv::Size(1, 1), {2, 37}, {41, 1}, {16, 4}, {17, 5}, {64, 32}, {1031, 131}})
    pictures.push_back({to_string(type.with_size(size)), test_picture(type.with_size(size), size.area())});
  return pictures;
}

/// On the 0..255 scale.
cv::Mat levels_of(const cv::Mat& image) {
  cv::Mat levels;
  image.convertTo(levels, CV_64F);
  return levels * (255 / Shape::of(image).white());
}

double variance_of(const cv::Mat& plane) {
  const cv::Mat offsets = plane - cv::mean(plane)[0];
  return offsets.dot(offsets) / static_cast<double>(plane.total());
}

std::vector<std::string> suffixes_in_memory(const Shape& shape) {
  if (!shape.has_colour()) return {"", "_a"};
  return shape.order == ChannelOrder::bgr ? std::vector<std::string>{"_b", "_g", "_r", "_a"}
                                          : std::vector<std::string>{"_r", "_g", "_b", "_a"};
}

const char* const kStatistics = "measure:mean/std/min/max/nonzero";

Known known_statistics(const cv::Mat& image, ChannelOrder order = ChannelOrder::rgb) {
  const Shape shape = Shape::of(image, order);
  std::vector<cv::Mat> planes;
  cv::split(levels_of(image), planes);
  Known known;
  cv::Mat lit = cv::Mat::zeros(image.size(), CV_8U);
  for (int c = 0; c < shape.channels; ++c) {
    const std::string suffix = suffixes_in_memory(shape)[c];
    known["mean" + suffix] = cv::mean(planes[c])[0];
    known["std" + suffix] = std::sqrt(variance_of(planes[c]));
    cv::minMaxIdx(planes[c], &known["min" + suffix], &known["max" + suffix]);
    if (c < shape.colour_channels()) lit.setTo(1, cv::abs(planes[c]) > cv::Mat::zeros(image.size(), CV_64F));
  }
  known["nonzero"] = cv::mean(lit)[0];
  return known;
}

Known known_sharpness(const cv::Mat& image, ChannelOrder order = ChannelOrder::rgb) {
  cv::Mat luma;
  cv::extractChannel(test::apply("gray", image, Backend::cpu, {}, order), luma, 0);
  cv::Mat laplacian;
  cv::Laplacian(levels_of(luma), laplacian, CV_64F);
  return {{"sharpness", variance_of(laplacian)}};
}

Shape numbered_type(int i) {
  return {
      .channels = i % 4 + 1, .depth = static_cast<Depth>(i % 3), .order = static_cast<ChannelOrder>(i / 7)};
}

std::string numbered_type_name(const testing::TestParamInfo<int>& info) {
  const Shape type = numbered_type(info.param);
  return "c" + std::to_string(type.channels) + "_d" + std::to_string(8 * type.sample_bytes());
}

class MeasureChannels : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Numbers, MeasureChannels, testing::Range(0, 12), numbered_type_name);

TEST_P(MeasureChannels, GivesTheirStatistics) {
  const Shape type = numbered_type(GetParam());
  for (const auto& [name, pixels] : pictures_to_measure(type))
    ASSERT_TRUE(measures(kStatistics, pixels, {known_statistics(pixels, type.order)}, {.order = type.order}))
        << name;
}

/// Gray and colour at each depth.
class MeasureLuma : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Numbers, MeasureLuma, testing::Values(0, 1, 6, 7, 8, 11), numbered_type_name);

TEST_P(MeasureLuma, SharpnessIsTheLaplaciansVariance) {
  const Shape type = numbered_type(GetParam());
  for (const auto& [name, pixels] : pictures_to_measure(type))
    ASSERT_TRUE(
        measures("measure:sharpness", pixels, {known_sharpness(pixels, type.order)}, {.order = type.order}))
        << name;
}

TEST_P(MeasureLuma, TheHashIsTheSameOnEveryBackend) {
  const Shape type = numbered_type(GetParam());
  for (const auto& [name, pixels] : pictures_to_measure(type))
    ASSERT_EQ(phash_of(pixels, {Backend::tuned, type.order}), phash_of(pixels, {Backend::cpu, type.order}))
        << name;
}

TEST(Measure, GivesMeanAndDeviationByDefault) {
  const cv::Mat1b image({2, 4}, {2, 4, 4, 4, 5, 5, 7, 9});
  EXPECT_TRUE(measures("measure", image, {{{"mean", 5}, {"std", 2}}}));
  const Row row = row_of("measure", image);
  EXPECT_EQ(row.cells[0].column.total, Column::Total::mean_of_pixels);
  EXPECT_EQ(row.cells[1].column.total, Column::Total::deviation_of_pixels);
  EXPECT_EQ(row.cells[1].number.pixels, 8);
  EXPECT_EQ(row.cells[1].number.mean, 5);
}

TEST(Measure, NamesColumnsInTheOrderAskedAndColoursByMeaning) {
  const cv::Mat3b blue_first(3, 5, cv::Vec3b(10, 20, 30));
  for (const Backend backend : {Backend::cpu, Backend::tuned}) {
    const Row row = row_of("measure:std/sharpness/mean", blue_first, {backend, ChannelOrder::bgr});
    EXPECT_THAT(column_names(row),
                ElementsAre("std_r", "std_g", "std_b", "sharpness", "mean_r", "mean_g", "mean_b"));
    EXPECT_TRUE(has_numbers(row, {{"std_r", 0},
                                  {"std_g", 0},
                                  {"std_b", 0},
                                  {"sharpness", 0},
                                  {"mean_r", 30},
                                  {"mean_g", 20},
                                  {"mean_b", 10}}));
  }
}

TEST(Measure, ReportsRawUnitsOnRequest) {
  EXPECT_TRUE(measures(kStatistics, cv::Mat1w({1, 2}, {0, 1000}),
                       {{{"mean", 500}, {"std", 500}, {"min", 0}, {"max", 1000}, {"nonzero", 0.5}}},
                       {.raw_units = true}));
}

TEST(Measure, RejectsUnknownAndRepeatedNames) {
  EXPECT_THAT(test::refusal("measure:mean/sharpnes"),
              AllOf(HasSubstr("no measure \"sharpnes\""), HasSubstr("nonzero, phash"),
                    HasSubstr("Did you mean \"sharpness\"")));
  EXPECT_THAT(test::refusal("measure:mean/std/mean"), HasSubstr("repeated measure \"mean\""));
  EXPECT_THAT(test::refusal("measure:mean/"), HasSubstr("no measure \"\""));
}

TEST(Measure, LeavesOutWhatIsNotFinite) {
  const Measuring raw{.raw_units = true};
  const cv::Mat1f some({1, 6}, {kNoNumber, -1, kInfinite, 3, -kInfinite, -0.0F});
  EXPECT_TRUE(measures(
      kStatistics, some,
      {{{"mean", 2.0 / 3}, {"std", std::sqrt(26.0) / 3}, {"min", -1}, {"max", 3}, {"nonzero", 5.0 / 6}}},
      raw));
  EXPECT_EQ(row_of(kStatistics, some).cells[0].number.pixels, 3);
  const cv::Mat1f none(2, 3, kNoNumber);
  EXPECT_TRUE(measures(
      kStatistics, none,
      {{{"mean", kNoNumber}, {"std", kNoNumber}, {"min", kNoNumber}, {"max", kNoNumber}, {"nonzero", 1}}}));
  EXPECT_TRUE(measures("measure:sharpness", none, {{{"sharpness", kNoNumber}}}));
  // The Laplacians that the infinity does not reach are 2, -2 and 1.
  EXPECT_TRUE(measures("measure:sharpness", cv::Mat1f({1, 5}, {0, 1, 0, 0, kInfinite}),
                       {{{"sharpness", 26.0 / 9}}}, raw));
  EXPECT_EQ(phash_of(some), phash_of(cv::Mat1b({1, 6}, {0, 0, 255, 255, 0, 0}), {Backend::cpu}));
  EXPECT_EQ(phash_of(some), phash_of(some, {Backend::cpu}));
}

TEST(Measure, TakesFloatsOfAnySize) {
  const cv::Mat1f huge({2, 2}, {FLT_MAX, -FLT_MAX, FLT_MAX, FLT_MAX});
  EXPECT_TRUE(measures(kStatistics, huge, {known_statistics(huge)}));
  EXPECT_TRUE(measures("measure:sharpness", huge, {known_sharpness(huge)}));
  const Known tiny =
      numbers_in(row_of(kStatistics, cv::Mat1f({1, 2}, {0x1p-80F, 0x3p-80F}), {.raw_units = true}));
  EXPECT_EQ(tiny.at("mean"), 0x2p-80);
  EXPECT_EQ(tiny.at("std"), 0x1p-80);
}

TEST(MeasureLarge, FindsOnePixelThatDiffersByTheLeastStep) {
  const cv::Size size(2003, 1501);
  const double share = 1.0 / size.area();
  for (const auto& [depth, value, step] :
       {std::tuple(CV_8U, 255.0, 1.0), {CV_16U, 65535, 1}, {CV_32F, 1000.125, 0x1p-14}}) {
    cv::Mat image(size, depth, cv::Scalar(value));
    for (const double steps : {0, 1}) {
      image(cv::Rect(0, 0, 1, 1)).setTo(value - steps * step);
      for (const Backend backend : {Backend::cpu, Backend::tuned}) {
        const Known numbers = numbers_in(row_of(kStatistics, image, {.backend = backend, .raw_units = true}));
        const double deviation = steps * step * std::sqrt(share * (1 - share));
        EXPECT_NEAR(numbers.at("std"), deviation, 1e-6 * deviation) << value << " on " << to_string(backend);
        EXPECT_NEAR(numbers.at("mean"), value - steps * step * share, 1e-12 * value);
      }
    }
  }
}

TEST(MeasureLarge, SumsTheLargestLaplaciansExactly) {
  const cv::Mat checkerboard = cv::repeat(cv::Mat1w({2, 2}, {0, 65535, 65535, 0}), 700, 900);
  cv::Mat with_alpha;
  cv::merge(std::vector{checkerboard, checkerboard}, with_alpha);
  EXPECT_TRUE(measures("measure:sharpness", with_alpha, {{{"sharpness", 1020 * 1020}}}));
}

TEST(Measure, SeesThePointsBeforeIt) {
  const cv::Mat image = test_picture({45, 23, 3});
  const cv::Mat changed = test::apply("invert,gray,depth:16", image, Backend::cpu);
  Known known = known_statistics(changed);
  known.merge(known_sharpness(changed));
  EXPECT_TRUE(measures(std::string("invert,gray,depth:16,") + kStatistics + "/sharpness", image, {known}));
}

TEST(Measure, CountsEachRowOnceInStrips) {
  for (const int type : {6, 8}) {
    const cv::Mat image = test_picture(numbered_type(type).with_size({37, 101}));
    Known known = known_statistics(image);
    known.merge(known_sharpness(image));
    EXPECT_TRUE(measures(std::string(kStatistics) + "/sharpness", image, {known}, {.in_strips = true}));
    for (const Backend backend : {Backend::cpu, Backend::tuned}) {
      const Row row = row_of("measure:phash/sharpness", image, {.backend = backend, .in_strips = true});
      EXPECT_EQ(std::get<std::string>(row.cells[0].number.value), phash_of(image, {Backend::cpu}));
    }
  }
}

TEST(Measure, DoesNotDependOnTheTiling) {
  const cv::Mat image = test_picture({131, 67});
  const Tiling odd{4, 2, 7, 3};
  const Measuring tuned{.tuning = {{"measure-moments/1x8", odd}, {"measure-areas/1x8", odd}}};
  EXPECT_TRUE(measures(kStatistics, image, {known_statistics(image)}, tuned));
  EXPECT_EQ(phash_of(image, tuned), phash_of(image, {Backend::cpu}));
}

// OpenCV's kernels sum the squares of 8-bit samples in floats.
TEST(MeasureUmat, AgreesWithTheCpu) {
  const std::string chain = std::string(kStatistics) + "/sharpness";
  for (const int type : {6, 1, 8}) {
    const cv::Mat image = test_picture(numbered_type(type).with_size({131, 67}));
    const Known known = numbers_in(row_of(chain, image, {Backend::cpu}));
    EXPECT_TRUE(has_numbers(row_of(chain, image, {Backend::umat}), known, 1e-5)) << type;
    EXPECT_TRUE(has_numbers(row_of(chain, image, {.backend = Backend::umat, .in_strips = true}), known, 1e-5))
        << type;
    EXPECT_EQ(phash_of(image, {Backend::umat}), phash_of(image, {Backend::cpu}));
  }
}

TEST(PerceptualHash, IsTheLowFrequenciesAgainstTheirMedian) {
  const cv::Mat image = test_picture({150, 70});
  cv::Mat1d spectrum;
  cv::resize(levels_of(image), spectrum, {32, 32}, 0, 0, cv::INTER_AREA);
  cv::dct(spectrum, spectrum);
  // cv::dct scales these down to be orthonormal.
  spectrum.row(0) *= std::sqrt(2);
  spectrum.col(0) *= std::sqrt(2);
  const std::vector<double> lowest = spectrum(cv::Rect(0, 0, 8, 8)).clone().reshape(1, 1);
  std::vector<double> sorted = lowest;
  std::ranges::sort(sorted);
  std::uint64_t bits = 0;
  for (const double amount : lowest) bits = 2 * bits + (amount > (sorted[31] + sorted[32]) / 2 ? 1 : 0);
  EXPECT_EQ(std::stoull(phash_of(image), nullptr, 16), bits);
}

TEST(PerceptualHash, IsDefinedForFlatAndTinyImages) {
  EXPECT_EQ(phash_of(cv::Mat1b(37, 53, uchar{0})), "0000000000000000");
  EXPECT_EQ(phash_of(cv::Mat1b(37, 53, 77)), "8000000000000000");
  EXPECT_EQ(phash_of(cv::Mat1b(1, 1, 1)), "8000000000000000");
  // A step down has the frequencies 0, 1 and 5 across, and the negatives of 3 and 7.
  EXPECT_EQ(phash_of(cv::Mat1b({1, 2}, {255, 0})), "c400000000000000");
}

TEST(PerceptualHashLarge, IsNearForASmallerAndCoarserCopy) {
  const cv::Mat photo = test_picture({600, 400, 3});
  const auto distance = [hash = phash_of(photo)](const cv::Mat& other) {
    return std::popcount(std::stoull(hash, nullptr, 16) ^ std::stoull(phash_of(other), nullptr, 16));
  };
  cv::Mat changed;
  cv::resize(photo, changed, {211, 157});
  EXPECT_LE(distance(test::apply("posterize:32", changed, Backend::cpu)), 4);
  cv::flip(photo, changed, -1);
  EXPECT_GE(distance(changed), 20);
}

TEST(OtsuLevel, IsTheBrightestValueThatTurnsBlack) {
  const cv::Mat1b image({1, 6}, {10, 11, 12, 13, 14, 15});
  EXPECT_TRUE(measures("otsu", image, {{{"otsu", 12}}}));
  EXPECT_TRUE(has_numbers(row_of("otsu", image, {Backend::umat}), {{"otsu", 12}}));
  const cv::Mat3b colour({1, 4},
                         {cv::Vec3b::all(50), cv::Vec3b::all(51), cv::Vec3b::all(52), cv::Vec3b::all(53)});
  EXPECT_TRUE(measures("otsu", colour, {{{"otsu", 51}}}));
}

TEST(OtsuLevelLarge, IsOnTheReportedScale) {
  const cv::Mat1w image({1, 4}, {2570, 5140, 51400, 53970});
  EXPECT_TRUE(measures("otsu", image, {{{"otsu", 20}}}));
  EXPECT_TRUE(measures("otsu", image, {{{"otsu", 5140}}}, {.raw_units = true}));
  EXPECT_TRUE(measures("depth:float,otsu", image, {{{"otsu", 20}}}));
}

Known known_object(double label, double area, cv::Rect box, cv::Point2d centre, Known more = {}) {
  more.insert({{"label", label},
               {"area", area},
               {"x", box.x},
               {"y", box.y},
               {"width", box.width},
               {"height", box.height},
               {"cx", centre.x},
               {"cy", centre.y}});
  return more;
}

TEST(Objects, GivesARowForEachLabelInRisingOrder) {
  const cv::Mat1b labels({3, 5}, {255, 255, 0, 3, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0, 255});
  EXPECT_TRUE(measures(
      "objects", labels,
      {known_object(3, 2, {1, 0, 3, 2}, {2, 0.5}), known_object(255, 3, {0, 0, 5, 3}, {5.0 / 3, 2.0 / 3})}));
  EXPECT_THAT(column_names(row_of("objects", labels)),
              ElementsAre("label", "area", "x", "y", "width", "height", "cx", "cy"));
  EXPECT_TRUE(measures("objects", cv::Mat1b(3, 5, uchar{0}), {}));
}

TEST(Objects, AgreesWithOpenCvsComponents) {
  cv::Mat noise(only_small_sizes() ? cv::Size(37, 41) : cv::Size(331, 211), CV_8U);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 256);
  cv::Mat labels;
  cv::Mat1i stats;
  cv::Mat1d centres;
  const int count = cv::connectedComponentsWithStats(noise > 120, labels, stats, centres, 4, CV_16U);
  std::vector<Known> known;
  for (int i = 1; i < count; ++i) {
    known.push_back(known_object(i, stats(i, cv::CC_STAT_AREA),
                                 {stats(i, 0), stats(i, 1), stats(i, 2), stats(i, 3)},
                                 {centres(i, 0), centres(i, 1)}));
  }
  EXPECT_TRUE(measures("objects", labels, known));
  EXPECT_TRUE(measures("objects", labels, known, {.in_strips = true}));
  EXPECT_TRUE(has_numbers(table_of("objects", labels, {Backend::umat}).back(), known.back(), 1e-12));
}

class ObjectsOf : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Numbers, ObjectsOf, testing::Values(0, 6, 7, 8, 11), numbered_type_name);

TEST_P(ObjectsOf, GivesEachObjectsMean) {
  const Shape shape = numbered_type(GetParam()).with_size({45, 67});
  const cv::Mat image = test_picture(shape);
  const std::string labelling = "depth:8,gray,posterize:6";
  cv::Mat labels;
  cv::extractChannel(test::apply(labelling, image, Backend::cpu, {}, shape.order), labels, 0);
  std::vector<Known> known;
  for (int label = 1; label < 256; ++label) {
    const cv::Mat mask = labels == label;
    const cv::Moments moments = cv::moments(mask, true);
    if (moments.m00 == 0) continue;
    known.push_back(known_object(label, moments.m00, cv::boundingRect(mask),
                                 {moments.m10 / moments.m00, moments.m01 / moments.m00}));
    for (int c = 0; c < shape.channels; ++c)
      known.back()["mean" + suffixes_in_memory(shape)[c]] = cv::mean(levels_of(image), mask)[c];
  }
  ASSERT_GT(known.size(), 1);
  for (const bool in_strips : {false, true})
    EXPECT_TRUE(measures(labelling + ",objects:of=@in", image, known,
                         {.order = shape.order, .in_strips = in_strips}));
}

TEST(Objects, AveragesTheFiniteFloatsOfAnySize) {
  // Alpha is averaged like any channel, and gray gives the labels.
  const cv::Mat2f image({1, 7}, {{0.2F, -FLT_MAX},
                                 {0.2F, FLT_MAX / 2},
                                 {0.4F, kNoNumber},
                                 {0.4F, -3},
                                 {0.4F, 0.5F},
                                 {0.6F, kInfinite},
                                 {0, 9}});
  EXPECT_TRUE(
      measures("depth:8,objects:of=@in", image,
               {known_object(51, 2, {0, 0, 2, 1}, {0.5, 0}, {{"mean", 0.2F}, {"mean_a", -FLT_MAX / 4}}),
                known_object(102, 3, {2, 0, 3, 1}, {3, 0}, {{"mean", 0.4F}, {"mean_a", -1.25}}),
                known_object(153, 1, {5, 0, 1, 1}, {5, 0}, {{"mean", 0.6F}, {"mean_a", kNoNumber}})},
               {.raw_units = true}));
}

TEST(ObjectsLarge, CarriesSumsPast32Bits) {
  const cv::Mat1w image(2100, 2200, 65535);
  EXPECT_TRUE(
      measures("objects:of=@in", image,
               {known_object(65535, 2100 * 2200, {0, 0, 2200, 2100}, {1099.5, 1049.5}, {{"mean", 255}})}));
}

TEST(Objects, RejectsWhatIsNoLabelMap) {
  EXPECT_THAT(test::refusal("objects"),
              AllOf(HasSubstr("600x400 RGB 8-bit"), HasSubstr("put otsu,label first")));
  EXPECT_THAT(test::refusal("objects", {9, 9, 1, Depth::f32}), HasSubstr("for a mask put label first"));
  EXPECT_THAT(test::refusal("gray,resize:300x200,objects:of=@in"),
              AllOf(HasSubstr("300x200"), HasSubstr("600x400")));
}

}  // namespace
}  // namespace cvocl
