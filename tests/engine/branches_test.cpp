// Graphs on every backend, whole and in strips, against the same work done image by image.

#include <gmock/gmock.h>

#include <opencv2/core.hpp>
#include <utility>

#include "core/test_picture.hpp"
#include "graph/recipe.hpp"
#include "runtime/history.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/scratch.hpp"

namespace cvocl::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Shape kTall{61, 397, 3};
constexpr MemoryLimits kTight{.total = 90'000};

struct Setting {
  Backend backend;
  MemoryLimits limits;
  const char* name;
};

void PrintTo(const Setting& setting, std::ostream* out) {
  *out << setting.name;
}

class Graphs : public testing::TestWithParam<Setting> {
 protected:
  static Outputs run(const std::string& chain, const cv::Mat& input) {
    Outputs outputs = run_graph(parse_chain(chain), input, GetParam().backend, GetParam().limits);
    EXPECT_EQ(outputs.execution.strips > 1, std::string_view(GetParam().name).ends_with("strips")) << chain;
    return outputs;
  }

  /// The chain's result for each frame or, if it projects, its one result.
  static std::vector<cv::Mat> run_frames(const std::string& chain, const std::vector<cv::Mat>& frames) {
    const Recipe recipe(parse_chain(chain));
    const Backend backend = GetParam().backend;
    std::map<SharedGraph, GraphExecutor> executors;
    History history;
    std::vector<cv::Mat> results;
    const auto step = [&](const cv::Mat& frame, Phase phase) {
      const SharedGraph graph = recipe.graph(Shape::of(frame), {}, phase);
      Ports ports = ports_for(*graph, {frame});
      history.lend(*graph, ports);
      executors
          .try_emplace(graph, graph, backend, backend == Backend::cpu ? nullptr : &device(), PlanOptions(),
                       GetParam().limits)
          .first->second.run(ports);
      if (const auto port = graph->result_port()) results.push_back(ports.outputs[*port].host);
      history.remember(*graph, ports, Readings(*graph, ports.tallies));
    };
    Phase phase = Phase::first_frame;
    for (const cv::Mat& frame : frames) step(frame, std::exchange(phase, Phase::later_frames));
    if (!recipe.wiring().projections.empty()) step(frames.back(), Phase::after_last);
    return results;
  }

  static std::vector<cv::Mat> pictures(int count, const Shape& shape = kTall) {
    std::vector<cv::Mat> frames(count);
    for (int i = 0; i < count; ++i) frames[i] = test_picture(shape, i);
    return frames;
  }
};

TEST_P(Graphs, JoinBranchesOfDifferentReach) {
  const cv::Mat input = test_picture(kTall);
  const cv::Mat expected =
      apply("dilate:9,erode:5", input, Backend::cpu) - apply("erode:3", input, Backend::cpu);
  EXPECT_TRUE(same_pixels(run("erode:3,as:near,from:in,dilate:9,erode:5,subtract:@near", input).images.at(0),
                          expected));
}

TEST_P(Graphs, GiveEveryOutputTheInputIncluded) {
  const cv::Mat input = test_picture(kTall);
  const Outputs outputs = run("save:a,invert,save:b,each:s=3/5,dilate:{s},flip:v", input);
  ASSERT_EQ(outputs.images.size(), 4);
  EXPECT_TRUE(same_pixels(outputs.images[0], input));
  EXPECT_TRUE(same_pixels(outputs.images[1], ~input));
  EXPECT_TRUE(same_pixels(outputs.images[2], apply("invert,dilate:3,flip:v", input, Backend::cpu)));
  EXPECT_TRUE(same_pixels(outputs.images[3], apply("invert,dilate:5,flip:v", input, Backend::cpu)));
}

TEST_P(Graphs, MeasureBetweenStagesWithoutChangingThem) {
  const cv::Mat input = test_picture(kTall);
  const Outputs outputs = run("invert,measure:sharpness,dilate:5,gray,measure:mean,invert", input);
  const cv::Mat measured = apply("invert,dilate:5,gray", input, Backend::cpu);
  EXPECT_TRUE(same_pixels(outputs.images.at(0), ~measured));
  EXPECT_NEAR(std::get<double>(outputs.rows.at(0).cells.at(1).number.value), cv::mean(measured)[0], 1e-9);
}

TEST_P(Graphs, CompareAFrameWithTheOneBefore) {
  const std::vector<cv::Mat> frames = pictures(4);
  const std::vector<cv::Mat> results = run_frames("absdiff:@prev", frames);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    cv::Mat expected;
    cv::absdiff(frames[i], frames[i == 0 ? 0 : i - 1], expected);
    EXPECT_TRUE(same_pixels(results.at(i), expected)) << i;
  }
}

TEST_P(Graphs, FeedAResultBackFromZeros) {
  const std::vector<cv::Mat> frames = pictures(4);
  const std::vector<cv::Mat> results = run_frames("absdiff:@prev.trail,erode:3,as:trail,invert", frames);
  cv::Mat trail = cv::Mat::zeros(kTall.size(), kTall.cv_type());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    cv::absdiff(frames[i], trail, trail);
    trail = apply("erode:3", trail, Backend::cpu);
    EXPECT_TRUE(same_pixels(results.at(i), ~trail)) << i;
  }
}

TEST_P(Graphs, ProjectEveryChannel) {
  for (const Shape& shape : {Shape{33, 200, 4}, Shape{33, 200, 1, Depth::f32}}) {
    std::vector<cv::Mat> frames = pictures(3, shape);
    if (shape.depth == Depth::f32) frames = {frames[0] - 2, frames[1] - 2, frames[2] - 2};
    const cv::Mat most = cv::max(cv::Mat(cv::max(frames[0], frames[1])), frames[2]);
    const cv::Mat least = cv::min(cv::Mat(cv::min(frames[0], frames[1])), frames[2]);
    EXPECT_TRUE(same_pixels(run_frames("project:max", frames).at(0), most));
    EXPECT_TRUE(
        same_pixels(run_frames("project:min,flip", frames).at(0), apply("flip", least, Backend::cpu)));
  }
}

TEST_P(Graphs, ProjectAMeanThatOneFloatCannotSum) {
  // Above 2^24 a float holds no odd number, and each addition rounds the same way.
  const std::vector frames(1500, cv::Mat(2, 3, CV_16UC1, cv::Scalar(65533)));
  EXPECT_TRUE(same_pixels(run_frames("project:mean", frames).at(0), frames.front()));
}

TEST_P(Graphs, ProjectOnlyTheFramesThatAreKept) {
  std::vector<cv::Mat> frames;
  for (const int level : {250, 10, 240, 31}) frames.emplace_back(4, 4, CV_8UC1, cv::Scalar(level));
  EXPECT_TRUE(same_pixels(run_frames("keep:mean:max=100,project:max", frames).at(0), frames[3]));
}

INSTANTIATE_TEST_SUITE_P(Backends, Graphs,
                         testing::Values(Setting{Backend::cpu, {}, "cpu"},
                                         Setting{Backend::cpu, {.large_image = 1000}, "cpu_strips"},
                                         Setting{Backend::umat, {}, "umat"},
                                         Setting{Backend::tuned, {}, "tuned"},
                                         Setting{Backend::tuned, kTight, "tuned_strips"}),
                         testing::PrintToStringParamName());

TEST(Branches, FuseBeforeAndAfterAStencilAtAwkwardSizes) {
  for (const Shape& shape :
       {Shape{1, 1, 3}, Shape{67, 19, 3}, Shape{35, 7, 1}, Shape{9, 33, 2, Depth::u16}}) {
    const cv::Mat input = test_picture(shape);
    const char* chain = "flip,as:f,from:in,absdiff:@f,median:3,max:@in";
    EXPECT_TRUE(same_pixels(apply(chain, input, Backend::tuned), apply(chain, input, Backend::cpu)))
        << to_string(shape);
  }
}

class KernelOnBranch : public testing::Test {
 protected:
  std::string kernel(const std::string& position) const {
    return escape_for_chain(folder_.write(
        "k.cl", "// @radius 1\nfloat4 pixel(Image src, int2 xy, Image other) { return fetch(other, " +
                    position + "); }"));
  }

  Scratch folder_;
  cv::Mat input_ = test_picture(kTall);
};

TEST_F(KernelOnBranch, RunsInStripsWhileItStaysWithinItsRadius) {
  const ParsedChain chain = parse_chain("invert,as:b,from:in," + kernel("xy + (int2)(5, -1)") + ":@b");
  const Outputs strips = run_graph(chain, input_, Backend::tuned, {.total = 40'000});
  EXPECT_GT(strips.execution.strips, 2);
  EXPECT_TRUE(same_pixels(strips.images.at(0), run_graph(chain, input_, Backend::tuned).images.at(0)));
  EXPECT_TRUE(same_pixels(strips.images[0]({0, 1, 56, 396}), ~input_({5, 0, 56, 396})));
}

TEST_F(KernelOnBranch, GetsTheWholePictureIfThatFitsAndIsNeverWrongInSilence) {
  const ParsedChain chain = parse_chain(kernel("(int2)(xy.x, other.size.y - 1 - xy.y)") + ":@in");
  const Outputs strips = run_graph(chain, input_, Backend::tuned, {.total = 120'000});
  EXPECT_GT(strips.execution.strips, 2);
  EXPECT_TRUE(same_pixels(strips.images.at(0), apply("flip:v", input_, Backend::cpu)));
  EXPECT_THAT([&] { run_graph(chain, input_, Backend::tuned, {.total = 40'000}); },
              ThrowsMessage<DeviceError>(HasSubstr("beyond its @radius")));
}

TEST_F(KernelOnBranch, TakesItAsAnImage2dInEitherOrder) {
  const std::string path = folder_.write("f.cl",
                                         "kernel void k(write_only image2d_t dst, unsigned int index, "
                                         "read_only image2d_t src, read_only image2d_t other) {\n"
                                         "  const int2 xy = (int2)(get_global_id(0), get_global_id(1));\n"
                                         "  write_imagef(dst, xy, read_imagef(other, xy));\n}");
  for (const ChannelOrder order : {ChannelOrder::rgb, ChannelOrder::bgr}) {
    EXPECT_TRUE(same_pixels(
        apply("invert,as:b,from:in," + escape_for_chain(path) + ":@b", input_, Backend::tuned, {}, order),
        ~input_));
  }
}

TEST(CpuExecutor, HoldsTheMemoryOfAFewStagesHoweverLongTheChain) {
  const cv::Mat input = test_picture({200, 100, 4});
  const auto held = [&](int repeats) {
    std::string chain = "copy";
    for (int i = 0; i < repeats; ++i) chain += ",sharpen,crop:0:0:" + std::to_string(200 - i) + ":100";
    const auto executor =
        make_executor(Backend::cpu, bind_chain(parse_chain(chain), Shape::of(input)), nullptr);
    result_of(*executor, input);
    return executor->bytes();
  };
  EXPECT_LT(held(50), 2 * held(5));
}

}  // namespace
}  // namespace cvocl::test
