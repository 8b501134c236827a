// Filters that move rows, made band by band, and those that count first, in passes over strips.

#include <cmath>
#include <functional>

#include "core/test_picture.hpp"
#include "filters/registry.hpp"
#include "graph/recipe.hpp"
#include "runtime/streaming.hpp"
#include "support/known_pixels.hpp"

namespace cvocl {
namespace {

cv::Mat in_bands(const Graph& whole, const cv::Mat& input, int band_height, Backend backend) {
  cv::Mat result;
  const int height = whole.result().height;
  for (int top = 0; top < height; top += band_height) {
    const cv::Range rows(top, std::min(top + band_height, height));
    const cv::Range needed = whole.nodes.front().stage.footprint.band(rows).input_rows;
    Ports ports{{{input.rowRange(needed).clone()}}, {{}}};
    make_executor(backend, band_graph(whole, {0, 1}, rows),
                  backend == Backend::cpu ? nullptr : &test::device())
        ->run(ports);
    result.push_back(ports.outputs.front().host);
  }
  return result;
}

class Bands : public testing::TestWithParam<std::string> {};

TEST_P(Bands, GiveTheWholeImagesPixels) {
  // Float sums show any change in their order. 8-bit images have arithmetic of their own.
  for (const Shape& type : {Shape{.channels = 3}, Shape{.channels = 1, .depth = Depth::f32}}) {
    // Halving rounds 21 down and 23 up.
    for (const int height : {21, 23}) {
      const cv::Mat input = test_picture(type.with_size({36, height}));
      const cv::Mat whole = test::apply(GetParam(), input, Backend::tuned);
      const Graph graph = bind_chain(parse_chain(GetParam()), Shape::of(input));
      for (const int band_height : {1, 5, whole.rows}) {
        EXPECT_TRUE(test::same_pixels(in_bands(graph, input, band_height, Backend::tuned), whole))
            << to_string(graph.input()) << " in bands of " << band_height;
      }
    }
  }
}

TEST_P(Bands, ReadFewRowsAndShareTheWholeImagesKernels) {
  const auto kernels_of = [](const Stage& stage) {
    std::vector<std::pair<std::string, Defines>> kernels;
    for (const Step& step : stage.steps) {
      const auto* choice = std::get_if<KernelsForTarget>(&step);
      for (const KernelStep& kernel :
           choice != nullptr ? choice->kernels({}) : std::vector{std::get<KernelStep>(step)})
        kernels.emplace_back(kernel.name, kernel.defines);
    }
    return kernels;
  };
  const Graph whole = bind_chain(parse_chain(GetParam()), {36, 23, 3});
  for (int row = 0; row < whole.result().height; ++row) {
    const Graph band = band_graph(whole, {0, 1}, {row, row + 1});
    EXPECT_EQ(kernels_of(band.nodes.front().stage), kernels_of(whole.nodes.front().stage));
    // Lanczos has the most taps.
    EXPECT_LE(band.input().height, 8);
  }
}

INSTANTIATE_TEST_SUITE_P(Geometry, Bands,
                         testing::Values("crop:5:2:20:17", "flip:v", "rotate:180", "resize:0.5",
                                         "resize:0.25", "resize:0.3", "resize:1.3",
                                         "resize:0.7:method=linear", "resize:1.7:method=area",
                                         "resize:0.6:method=nearest", "resize:2.5:method=nearest",
                                         "resize:0.8:method=cubic", "resize:1.1:method=lanczos",
                                         "resize:50x9:method=lanczos", "resize:0.7:antialias=true",
                                         "resize:cover=50x9:antialias=true", "resize:cover=18x5",
                                         "resize:cover=11x3", "resize:contain=12x20", "pad:30:fill=reflect"));

/// The examples of one step, and `more`, that bind to a stage with such a footprint.
std::vector<std::string> chains_with(const std::function<bool(const Footprint&)>& wanted,
                                     std::vector<std::string> more) {
  for (const Filter& filter : builtin_filters()) {
    for (const std::string& example : filter.examples) {
      if (parse_chain(example).size() > 1 || filter.survey || test::refusal(example) != "accepted") continue;
      const Graph graph = bind_chain(parse_chain(example), {600, 400, 3});
      if (graph.nodes.size() == 1 && wanted(graph.nodes.front().stage.footprint)) more.push_back(example);
    }
  }
  return more;
}

/// Noise in every type. Floats reach outside 0..1, and if `wild`, two of them are not finite.
std::vector<cv::Mat> noisy_pictures(cv::Size size, bool wild) {
  std::vector<cv::Mat> pictures;
  cv::RNG random(size.area());
  for (const Depth depth : {Depth::u8, Depth::u16, Depth::f32}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Shape shape{size.width, size.height, channels, depth};
      cv::Mat& picture = pictures.emplace_back(size, shape.cv_type());
      random.fill(picture, cv::RNG::NORMAL, cv::Scalar::all(0.5 * shape.white()),
                  cv::Scalar::all((wild ? 0.3 : 0.1) * shape.white()));
      if (depth != Depth::f32 || !wild) continue;
      picture.ptr<float>(size.height / 2, size.width / 3)[0] = NAN;
      picture.ptr<float>(size.height - 1, size.width - 1)[0] = INFINITY;
    }
  }
  return pictures;
}

TEST(CpuBands, GiveTheWholeImagesPixels) {
  const auto chains =
      chains_with([](const Footprint& footprint) { return static_cast<bool>(footprint.band); },
                  {"flatfield:1",
                   "flatfield:8",
                   "rotate:180",
                   "pad:70:fill=reflect",
                   "pad:3:fill=edge",
                   "resize:0.3",
                   "resize:0.1",
                   "resize:0.97",
                   "resize:0.5:method=linear",
                   "resize:0.3:method=linear",
                   "resize:1.7:method=area",
                   "resize:200x9:method=area",
                   "resize:20x21",
                   "resize:30x7",
                   "resize:1x1",
                   "resize:0.8:method=cubic",
                   "resize:3:method=cubic",
                   "resize:0.2:method=lanczos",
                   "resize:3:method=lanczos",
                   "resize:0.6:method=nearest-exact",
                   "resize:0.7:antialias=true",
                   "resize:61x:antialias=true",
                   "resize:cover=30x5",
                   "resize:cover=7x14",
                   "resize:cover=9x50:method=cubic",
                   "resize:contain=12x40:fill=red",
                   "resize:contain=90x20:fill=reflect",
                   "resize:0.4:light=linear"});
  // Blocks fit the first exactly, and are cut short in the second, whose rows also end between two vectors.
  for (const cv::Size size : {cv::Size(60, 42), cv::Size(63, 47)}) {
    for (const cv::Mat& input : noisy_pictures(size, size.width % 2 == 1)) {
      for (const std::string& chain : chains) {
        if (test::refusal(chain, Shape::of(input)) != "accepted") continue;
        const Graph graph = bind_chain(parse_chain(chain), Shape::of(input));
        if (graph.nodes.front().stage.is_identity) continue;
        const cv::Mat whole = test::apply(chain, input, Backend::cpu);
        for (const int band_height : {1, 7}) {
          EXPECT_TRUE(test::same_pixels(in_bands(graph, input, band_height, Backend::cpu), whole))
              << chain << " in bands of " << band_height;
        }
      }
    }
  }
}

TEST(CpuBands, OfAWideImageMeetWithoutASeam) {
  for (const cv::Mat& input : noisy_pictures({2503, 31}, false)) {
    if (input.channels() != 3) continue;
    for (const char* chain : {"resize:0.3", "resize:0.25", "resize:0.5", "resize:1.1:method=cubic",
                              "resize:0.9:method=lanczos"}) {
      const Graph graph = bind_chain(parse_chain(chain), Shape::of(input));
      EXPECT_TRUE(test::same_pixels(in_bands(graph, input, 99, Backend::cpu),
                                    test::apply(chain, input, Backend::cpu)))
          << chain;
    }
  }
}

TEST(DeviceBands, OfFlatfieldGiveTheWholeImagesPixels) {
  const cv::Mat input = test_picture({37, 151, 3, Depth::f32});
  const Graph graph = bind_chain(parse_chain("flatfield:8"), Shape::of(input));
  EXPECT_TRUE(test::same_pixels(in_bands(graph, input, 25, Backend::tuned),
                                test::apply("flatfield:8", input, Backend::tuned)));
}

TEST(CpuBands, OfACropReadOnlyItsColumns) {
  EXPECT_EQ(bind_chain(parse_chain("crop:5:2:20:17"), {600, 400, 3}).nodes.front().stage.footprint.columns,
            cv::Range(5, 25));
}

/// Streams `input` in strips of a few rows, and compares pixels and columns with the whole image's.
void expect_same_in_passes(const std::string& chain, const cv::Mat& input, Backend backend) {
  SCOPED_TRACE(chain + " on " + to_string(Shape::of(input)));
  const SharedGraph graph = Recipe(parse_chain(chain), {.numbers = true}).graph(Shape::of(input), {});
  ocl::Device* device = backend == Backend::cpu ? nullptr : &test::device();
  Ports whole{{{input}}, {{}}};
  GraphExecutor(graph, backend, device).run(whole);

  cv::Mat streamed;
  const Stream stream{[&](cv::Rect area, cv::Mat& pixels) { input(area).copyTo(pixels); },
                      [&](const Graph&) {
                        return std::vector<RowSink>{[&](const cv::Mat& rows) { streamed.push_back(rows); }};
                      }};
  Ports ports{{{}}, {{}}};
  const Execution execution =
      run_stream(graph, backend, {.device = device, .limits = {.streamed_image = 6 * graph->input().bytes()}},
                 stream, ports);
  EXPECT_GT(execution.strips, 1);
  EXPECT_TRUE(test::same_pixels(streamed, whole.outputs.front().host));
  const auto& measurements = graph->nodes.front().stage.measurements;
  for (std::size_t i = 0; i < measurements.size(); ++i) {
    EXPECT_EQ(execution.graph->nodes.front().stage.measurements.at(i).rows(ports.tallies[0][i])[0][0].value,
              measurements[i].rows(whole.tallies[0][i])[0][0].value);
  }
}

TEST(Census, GivesTheWholeImagesPixelsOnTheCpu) {
  const auto chains =
      chains_with([](const Footprint& footprint) { return footprint.census.has_value(); }, {"clahe:0:1"});
  EXPECT_GE(chains.size(), 8);
  for (const std::string& chain : chains) {
    for (const bool wild : {false, true}) {
      for (const cv::Mat& input : noisy_pictures({wild ? 63 : 60, 42}, wild))
        expect_same_in_passes(chain, input, Backend::cpu);
    }
    expect_same_in_passes(chain, cv::Mat3b(42, 60, cv::Vec3b(9, 9, 9)), Backend::cpu);
  }
  expect_same_in_passes("clahe", test_picture({63, 43, 3}), Backend::cpu);
}

TEST(Census, GivesTheWholeImagesPixelsOnTheDevice) {
  for (const char* chain : {"equalize", "normalize", "whitebalance", "clahe:3:2"})
    expect_same_in_passes(chain, test_picture({63, 43, 3}), Backend::tuned);
  expect_same_in_passes("otsu", test_picture({63, 43, 1, Depth::u16}), Backend::tuned);
  expect_same_in_passes("normalize:low=1%:high=99%", test_picture({63, 43, 3, Depth::f32}), Backend::tuned);
}

}  // namespace
}  // namespace cvocl
