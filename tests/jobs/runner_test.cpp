#include <gmock/gmock.h>

#include <latch>
#include <numeric>
#include <set>

#include "core/padding.hpp"
#include "core/test_picture.hpp"
#include "jobs/video/stream.hpp"
#include "ocl/build_error.hpp"
#include "ocl/mapping.hpp"
#include "runtime/host.hpp"
#include "support.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/scratch.hpp"

namespace cvocl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

SharedRecipe shared(ParsedChain chain) {
  return std::make_shared<const Recipe>(std::move(chain));
}

std::pair<cv::Mat, FrameReport> filter(Worker& worker, const SharedRecipe& recipe, const cv::Mat& input,
                                       const Fill& fill) {
  const FrameResult result = worker.filter(Sequence(recipe).next(Shape::of(input), {}, fill));
  return {result.images.back(), result.report};
}

/// The sizes alternate, and each frame has its own pixels.
cv::Mat numbered_picture(int number) {
  return test_picture({40 + number % 3, 30, 3}, number);
}

class NumberedFrames : public FrameSource {
 public:
  explicit NumberedFrames(int count, int broken = -1) : count_(count), broken_(broken) {}

  std::optional<Frame> next() override {
    if (given_ == count_) return std::nullopt;
    const int number = given_++;
    const cv::Mat picture = numbered_picture(number);
    return Frame{Shape::of(picture), {number}, [=, this](cv::Mat& pixels) {
                   if (number == broken_) throw IoError("broken frame");
                   picture.copyTo(pixels);
                 }};
  }

 private:
  int count_;
  int broken_;
  int given_ = 0;
};

struct Collected {
  void take(Runner& runner, FrameSource& source, const SharedRecipe& recipe) {
    Sequence sequence(recipe);
    run_stream(runner, source, sequence, {[this](const Frame& frame, FrameResult& result) {
                 EXPECT_EQ(frame.time.frame, static_cast<int>(frames.size()));
                 frames.push_back(result.images.back().clone());
                 buffers.insert(result.images.back().data);
               }});
  }

  std::vector<cv::Mat> frames;
  std::set<const void*> buffers;
};

TEST(Stream, WritesEveryFrameInOrderFromFewBuffers) {
  const SharedRecipe chain = shared(parse_chain("sobel"));
  for (const Backend backend : {Backend::cpu, Backend::tuned}) {
    Runner runner({}, {backend}, 4);
    NumberedFrames source(60);
    Collected sink;
    sink.take(runner, source, chain);
    ASSERT_EQ(sink.frames.size(), 60);
    for (int i = 0; i < 60; ++i)
      EXPECT_TRUE(same_pixels(sink.frames[i], apply("sobel", numbered_picture(i), Backend::cpu)));
    EXPECT_LE(sink.buffers.size(), 4 * 3);
  }
}

TEST(Stream, WritesAllThatCameBeforeAFailure) {
  Runner runner({}, {Backend::cpu}, 4);
  NumberedFrames source(60, 17);
  Collected sink;
  EXPECT_THROW(sink.take(runner, source, shared(parse_chain("gray"))), IoError);
  EXPECT_EQ(sink.frames.size(), 17);
}

/// Its kernel does not compile, and on the CPU it flips left and right.
SharedRecipe failing_on_the_device() {
  return shared(point_chain(
      "not OpenCL", 0, [](cv::InputArray src, cv::OutputArray dst, Workspace&) { cv::flip(src, dst, 1); }));
}

TEST(Runner, RedoesAFrameOnTheCpuOnlyUnderAuto) {
  const cv::Mat input = test_picture({300, 200, 3});
  cv::Mat expected;
  cv::flip(input, expected, 1);
  const auto work = [&](Worker& worker) {
    const auto [pixels, report] =
        filter(worker, failing_on_the_device(), input, [&](cv::Mat& into) { input.copyTo(into); });
    EXPECT_TRUE(same_pixels(pixels, expected));
    EXPECT_EQ(report.backend, Backend::cpu);
    EXPECT_THAT(report.notes, ElementsAre(HasSubstr("the device failed")));
  };
  Runner({}, {.backend = Backend::tuned, .automatic = true}, 1).run(work);
  EXPECT_THROW(Runner({}, {Backend::tuned}, 1).run(work), DeviceError);
  EXPECT_THROW(Runner({.strict = true}, {.backend = Backend::tuned, .automatic = true}, 1).run(work),
               DeviceError);
}

TEST(Runner, GivesUpALargeInputWithoutChangingTheResult) {
  const cv::Mat input = test_picture({1500, 400, 3});
  Runner({.limits = {.large_image = 500'000}}, {Backend::cpu}, 1).run([&](Worker& worker) {
    cv::Mat buffer;
    const auto [pixels, report] =
        filter(worker, shared(parse_chain("blur:2,sobel")), input, [&](cv::Mat& into) {
          input.copyTo(into);
          buffer = into;
        });
    EXPECT_TRUE(same_pixels(pixels, apply("blur:2,sobel", input, Backend::cpu)));
    EXPECT_EQ(cv::norm(buffer.rowRange(0, 300)), 0);
  });
}

TEST(Runner, PutsAResultInItsInputsPlaceOnlyWhereThatIsSafe) {
  const cv::Mat input = test_picture({300, 200, 3});
  const auto is_in_place = [&](const std::string& chain, const MemoryLimits& limits) {
    bool in_place = false;
    Runner({.limits = limits, .in_place = true}, {Backend::tuned}, 1).run([&](Worker& worker) {
      const uchar* buffer = nullptr;
      const auto [pixels, report] = filter(worker, shared(parse_chain(chain)), input, [&](cv::Mat& into) {
        input.copyTo(into);
        buffer = into.data;
      });
      EXPECT_TRUE(same_pixels(pixels, apply(chain, input, Backend::cpu))) << chain;
      in_place = pixels.data == buffer;
    });
    return in_place;
  };
  // Kernels that work on the frames themselves need two.
  EXPECT_EQ(is_in_place("sobel", {}), !ocl::maps_memory(device().info()));
  EXPECT_FALSE(is_in_place("sobel", {.total = 60'000}));
  EXPECT_FALSE(is_in_place("depth:16", {}));
}

TEST(Runner, CallsInSpareWorkersUntilTheFirstFrameIsBack) {
  const SharedRecipe chain = shared(parse_chain("sobel"));
  std::atomic<int> spares = 0;
  std::latch all_decoded(4);
  Runner runner({.tuning_for =
                     [&](const ocl::DeviceInfo&) {
                       all_decoded.wait();
                       return Tuning();
                     },
                 .in_place = true,
                 .spare_workers = 3},
                {Backend::tuned}, 1);
  // The device starts only once each worker holds a frame.
  runner.run([&](Worker& worker) {
    spares += worker.is_spare() ? 1 : 0;
    for (int frame = 0; frame < 3; ++frame) {
      const cv::Mat input = numbered_picture(worker.index() + frame);
      const auto [pixels, report] = filter(worker, chain, input, [&](cv::Mat& into) {
        input.copyTo(into);
        if (frame == 0) all_decoded.count_down();
      });
      EXPECT_TRUE(same_pixels(pixels, apply("sobel", input, Backend::cpu)));
    }
  });
  EXPECT_EQ(spares, 3);
}

TEST(Staging, CarriesImagesOfAnySizeAndViews) {
  ocl::Staging staging(device());
  // The last is larger than the pinned buffer may grow.
  for (const cv::Size size : {cv::Size(1001, 700), cv::Size(4099, 1500), cv::Size(4001, 6000)}) {
    cv::Mat parent(size + cv::Size(2, 2), CV_8UC3);
    cv::randu(parent, 0, 256);
    const cv::Mat input = parent({{1, 1}, size});
    ASSERT_TRUE(staging.prepare(input, row_pitch(Shape::of(input))));
    Ports ports{{{.host = input, .staging = &staging}}, {{.staging = &staging}}};
    make_executor(Backend::tuned, bind_chain(parse_chain("invert"), Shape::of(input)), &device())->run(ports);
    EXPECT_EQ(cv::norm(ports.outputs.front().host, cv::Mat(~input), cv::NORM_INF), 0);
  }
}

TEST(FrameBuffer, CarriesPixelsThroughPinnedMemory) {
  const cv::Mat input = test_picture({64, 48, 3});
  FrameBuffer buffer;
  cv::Mat pinned = buffer.take(Shape::of(input), &device());
  input.copyTo(pinned);
  EXPECT_TRUE(same_pixels(apply("sobel", pinned, Backend::tuned), apply("sobel", input, Backend::cpu)));
  EXPECT_EQ(buffer.take({10, 10, 1}, &device()).data, pinned.data);
}

TEST(Host, TakesTheLeastMemoryLimitOfItsControlGroups) {
  const Scratch root;
  EXPECT_GT(usable_memory(root.path()), 9000);
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/memory.max", "9000\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(usable_memory(root.path()), 9000);
  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/unseen\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(usable_memory(root.path()), 7000);
}

TEST(BackendChoice, AStageWithNoOpenCvCallNeedsTheDevice) {
  const ParsedChain chain = point_chain("return p;", 0);
  const BackendChoice choice = choose_backend(std::nullopt, {.graph = Recipe(chain).graph({8, 8, 3})});
  EXPECT_EQ(choice.backend, Backend::tuned);
  EXPECT_FALSE(choice.automatic);
}

}  // namespace
}  // namespace cvocl::test
