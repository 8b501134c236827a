// The library as a guest: the program's contexts, queues, threads, output and exit.

#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <opencv2/core/bufferpool.hpp>
#include <optional>

#include "api/opencl_calls.hpp"
#include "api/support.hpp"
#include "support/scratch.hpp"

namespace cvocl::test {
namespace {

using cv::ocl::OpenCLExecutionContext;

constexpr const char* kPocl = "Portable Computing Language";

class HostProgram : public OnDevice {};

cl_command_queue queue() {
  return static_cast<cl_command_queue>(OpenCLExecutionContext::getCurrentRef().getQueue().ptr());
}

cv::BufferPoolController& pool() {
  return *cv::ocl::getOpenCLAllocator()->getBufferPoolController();
}

/// Nothing that is queued while it lives can start.
class HeldQueue {
 public:
  HeldQueue()
      : gate_(clCreateUserEvent(static_cast<cl_context>(cv::ocl::Context::getDefault().ptr()), nullptr)) {
    EXPECT_EQ(clEnqueueBarrierWithWaitList(queue(), 1, &gate_, nullptr), CL_SUCCESS);
  }
  ~HeldQueue() {
    clSetUserEventStatus(gate_, CL_COMPLETE);
    clReleaseEvent(gate_);
  }
  HeldQueue(const HeldQueue&) = delete;
  HeldQueue& operator=(const HeldQueue&) = delete;

 private:
  cl_event gate_;
};

// A call that waited, or went through the host, would hang here.
TEST_F(HostProgram, UMatCallsJoinItsQueueWithoutWaiting) {
  const Chain chain(kStencil);
  for (const int width : {64, 61}) {
    const cv::Mat image = noise({width, 8});
    const auto source = copy_of<cv::UMat>(image);
    cv::UMat first = cv::UMat(image.size(), CV_8U);
    cv::UMat second;
    cv::UMat last;
    chain.apply(first, second);
    {
      const HeldQueue held;
      source.copyTo(first);
      chain.apply(first, second);
      chain.apply(second, second);
      second.copyTo(last);
    }
    EXPECT_TRUE(same(last, dilated(dilated(image))));
  }
}

TEST_F(HostProgram, SoDoFurtherImagesFramesAndStepsThatCouldBeMeasured) {
  const Chain chain("max:@prev,as:both,subtract:dark,measure:mean");
  const cv::Mat before = noise({64, 8});
  const cv::Mat image = noise(before.size());
  const std::array sources{copy_of<cv::UMat>(before), copy_of<cv::UMat>(image)};
  cv::UMat both;
  cv::UMat result;
  const auto run = [&](const cv::UMat& frame) {
    chain.run(frame, result, {{"dark", sources[0]}}, {{"both", both}});
  };
  run(sources[0]);
  run(sources[0]);
  {
    const HeldQueue held;
    run(sources[1]);
  }
  EXPECT_TRUE(same(both, cv::max(image, before)));
  EXPECT_TRUE(same(result, image - before));
}

TEST_F(HostProgram, APoolCannotHandOutAUMatThatQueuedWorkUses) {
  const std::size_t limit = pool().getMaxReservedSize();
  pool().setMaxReservedSize(1 << 20);
  const Chain chain(kStencil);
  const cv::Mat image = noise({64, 8});
  std::array sources{copy_of<cv::UMat>(image), copy_of<cv::UMat>(image), copy_of<cv::UMat>(image)};
  cv::UMat result;
  chain.apply(sources[0], result);
  pool().freeAllReservedBuffers();
  {
    const HeldQueue held;
    for (cv::UMat& source : {std::ref(sources[0]), std::ref(sources[1])}) {
      chain.apply(source, result);
      source.release();
    }
    chain.apply(sources[2], result);
    EXPECT_EQ(pool().getReservedSize(), 0);
  }
  cv::ocl::finish();
  chain.apply(sources[2], result);
  EXPECT_GT(pool().getReservedSize(), 0) << "finished work still holds its UMats";
  pool().setMaxReservedSize(limit);
}

TEST_F(HostProgram, AChainHoldsTheBuffersOfEightSizesUntilItEnds) {
  const std::size_t limit = pool().getMaxReservedSize();
  pool().setMaxReservedSize(1 << 20);
  // What a chain lets go of shows in the pool.
  const auto held_after = [](int sizes) {
    pool().freeAllReservedBuffers();
    std::optional<Chain> chain(std::in_place, kStencil);
    cv::Mat result;
    // A Mat of this width is never mapped, so each size needs buffers on any device.
    for (int rows = 1; rows <= sizes; ++rows) chain->apply(noise({33, rows}), result);
    EXPECT_EQ(pool().getReservedSize(), 0);
    chain.reset();
    return pool().getReservedSize();
  };
  const std::size_t of_one_size = held_after(1);
  EXPECT_GT(of_one_size, 0);
  EXPECT_EQ(held_after(8), 8 * of_one_size);
  EXPECT_EQ(held_after(11), 8 * of_one_size);
  pool().setMaxReservedSize(limit);
}

TEST_F(HostProgram, ItsSwitchPicksTheBackendAndNoSettingChanges) {
  const auto settings = [] {
    return std::tuple(queue(), cv::ocl::useOpenCL(), OpenCLExecutionContext::getCurrentRef().useOpenCL(),
                      pool().getMaxReservedSize(), cv::getNumThreads());
  };
  const cv::Mat image = noise({33, 4});
  const auto made_while_on = copy_of<cv::UMat>(image);
  for (const bool on : {true, false}) {
    cv::ocl::setUseOpenCL(on);
    // As if another thread had used the switch.
    OpenCLExecutionContext::getCurrentRef().setUseOpenCL(true);
    const auto before = settings();
    const std::vector<std::pair<Chain, Backend>> chains{{Chain(kStencil), on ? Backend::tuned : Backend::cpu},
                                                        {Chain(kStencil, Backend::cpu), Backend::cpu},
                                                        {Chain(kStencil, chosen_device()), Backend::tuned}};
    for (const auto& [chain, backend] : chains) {
      cv::UMat result;
      EXPECT_EQ(chain.apply(made_while_on, result), backend);
      EXPECT_TRUE(same(result, dilated(image)));
      EXPECT_EQ(settings(), before);
    }
  }
}

TEST_F(HostProgram, ItsOwnContextIsUsedAndAnothersUMatRefused) {
  const Chain chain(kStencil);
  const cv::Mat image = noise({32, 4});
  auto foreign = copy_of<cv::UMat>(image);
  auto* device = static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr());
  cl_context handle = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const auto context = cv::ocl::Context::fromHandle(handle);
  clReleaseContext(handle);
  const cv::ocl::OpenCLExecutionContextScope scope(
      OpenCLExecutionContext::create(context, context.device(0)));

  cv::UMat result;
  EXPECT_THAT([&] { chain.apply(foreign, result); },
              throws<UsageError>("src is a UMat of another OpenCL context"));
  EXPECT_THAT([&] { chain.apply(image, foreign); },
              throws<UsageError>("dst is a UMat of another OpenCL context"));
  EXPECT_EQ(chain.apply(copy_of<cv::UMat>(image), result), Backend::tuned);
  EXPECT_TRUE(same(result, dilated(image)));
}

TEST_F(HostProgram, ThreadsShareAChainOnOneQueueOrTheirOwn) {
  const Chain chain(kStencil, chosen_device());
  const OpenCLExecutionContext shared = OpenCLExecutionContext::getCurrentRef();
  const auto work = [&](int thread) {
    if (thread % 3 == 0) chosen_device().bind();
    if (thread % 3 == 1) shared.bind();
    if (thread % 3 == 2) cv::ocl::setUseOpenCL(false);
    cv::theRNG().state = 1 + thread;
    for (int call = 0; call < 30; ++call) {
      const cv::Mat image = noise({61 + call % 4, 16});
      cv::UMat result;
      chain.apply(copy_of<cv::UMat>(image), result);
      apply(result, result, kStencil);
      ASSERT_TRUE(same(result, dilated(dilated(image)))) << "thread " << thread;
    }
  };
  std::vector<std::future<void>> threads(6);
  for (int thread = 0; thread < 6; ++thread) threads[thread] = std::async(std::launch::async, work, thread);
  for (std::future<void>& thread : threads) thread.get();
}

TEST_F(HostProgram, MistakesAreTypedAndPrintNothing) {
  EXPECT_THAT([] { Chain("blurr"); }, throws<UsageError>("blur"));
  EXPECT_THAT([] { Chain("missing.cl"); }, throws<UsageError>("missing.cl"));
  EXPECT_THAT([] { Chain("expr:p", Backend::cpu); }, throws<UsageError>("Backend::cpu cannot run"));
  EXPECT_THAT([] { Device::find("no such device"); }, throws<DeviceError>(chosen_device().name().c_str()));
  cv::Mat result;
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_THAT([&] { apply(noise({4, 4}), result, "expr:nonsense"); }, throws<UsageError>("nonsense"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_TRUE(result.empty());
}

TEST(Devices, AreListedAndFoundByIndex) {
  ASSERT_FALSE(Device::all().empty());
  for (const Device& device : Device::all()) {
    EXPECT_EQ(Device::find(std::to_string(device.index())).name(), device.name());
    EXPECT_THAT(device.type(), testing::AnyOf("gpu", "cpu", "accelerator"));
    EXPECT_NE(device.platform(), "");
  }
  EXPECT_THAT(version(), testing::MatchesRegex(R"([0-9]+\.[0-9]+\.[0-9]+)"));
}

/// Runs `program` as a new process's main, which must pass its checks, print nothing and end cleanly.
void as_new_process(void (*program)()) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto run = [&] {
    std::fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    program();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$");
}

TEST(NewProcess, WithoutOpenClOnlyTheCpuRuns) {
  as_new_process([] {
    setenv("OPENCV_OPENCL_RUNTIME", "disabled", 1);
    const cv::Mat image = noise({9, 9});
    cv::UMat result;
    EXPECT_EQ(apply(copy_of<cv::UMat>(image), result, kStencil), Backend::cpu);
    EXPECT_TRUE(same(result, dilated(image)));
    EXPECT_TRUE(Device::all().empty());
    EXPECT_EQ(Chain("median:15", Backend::fastest).apply(noise({640, 480}), result), Backend::cpu);
    EXPECT_THAT([&] { Chain(kStencil, Backend::tuned).apply(image, result); },
                throws<DeviceError>("no OpenCL"));
    EXPECT_THAT([&] { apply(image, result, "expr:p"); }, throws<DeviceError>("no OpenCL"));
  });
}

TEST(NewProcess, LeavesAnOldDeviceAloneThoughItIsOpenCvs) {
  const std::filesystem::path folder = std::filesystem::canonical("/proc/self/exe").parent_path();
  setenv("LD_PRELOAD", (folder / "tests/libfake_limits.so").c_str(), 1);
  as_new_process([] {
    for (const auto& [name, value] : {std::pair{"OCL_ICD_VENDORS", "libpocl.so.2"},
                                      {"POCL_DEVICES", "pthread pthread"},
                                      {"OPENCV_OPENCL_DEVICE", ":CPU:0"},
                                      {"FAKE_GPU", "1"},
                                      {"FAKE_LACK", "1.2"}})
      setenv(name, value, 1);
    ASSERT_TRUE(cv::ocl::useOpenCL());
    EXPECT_EQ(Device::all().size(), 1);
    EXPECT_EQ(Device::find().index(), 1);
    EXPECT_THAT([] { Device::find("0"); }, throws<DeviceError>("it has OpenCL 1.1"));

    const cv::Mat image = noise({9, 9});
    const auto on_old_device = copy_of<cv::UMat>(image);
    cv::Mat result;
    for (const Backend backend : {Backend::automatic, Backend::fastest}) {
      EXPECT_EQ(Chain(kStencil, backend).apply(on_old_device, result), Backend::cpu);
      EXPECT_TRUE(same(result, dilated(image)));
    }
    const Chain tuned(kStencil, Backend::tuned);
    EXPECT_THAT([&] { tuned.apply(on_old_device, result); }, throws<DeviceError>("it has OpenCL 1.1"));
    result.release();
    EXPECT_EQ(tuned.apply(image, result), Backend::tuned);
    EXPECT_TRUE(same(result, dilated(image)));
  });
  unsetenv("LD_PRELOAD");
}

TEST(NewProcess, FastestStartsNoDriverForLittleWorkAndChangesNoSetting) {
  as_new_process([] {
    cv::setNumThreads(1);
    const cv::Mat image = noise({64, 48});
    cv::Mat result;
    EXPECT_EQ(Chain(kStencil, Backend::fastest).apply(image, result), Backend::cpu);
    EXPECT_TRUE(same(result, dilated(image)));
    EXPECT_TRUE(OpenCLExecutionContext::getCurrentRef().empty());
    EXPECT_EQ(cv::getNumThreads(), 1);
    EXPECT_EQ(Chain("expr:p", Backend::fastest).apply(image, result), Backend::tuned);

    // Images that are on the device already would have to travel for the CPU.
    chosen_device().bind();
    auto umat = copy_of<cv::UMat>(image);
    EXPECT_EQ(Chain(kStencil, Backend::fastest).apply(umat, umat), Backend::tuned);
    EXPECT_TRUE(same(umat, dilated(image)));
  });
}

/// The work-group of `invert`, where the device's tuning file has these members after its device.
std::pair<std::size_t, std::size_t> group_with_tuning(const std::string& members) {
  const Scratch cache;
  const Device device = chosen_device();
  device.bind();
  std::string name = "tuning-" + device.platform().substr(0, 60) + "-" + device.name().substr(0, 120);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  cache.write("cvocl/" + name + ".json", R"({"format": 1, "device": {"driver_version": ")" +
                                             cv::ocl::Device::getDefault().driverVersion() + "\"}, " +
                                             members);
  // The drivers have found their own caches by now.
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  const cv::Mat image = noise({256, 16});
  cv::Mat result;
  apply(image, result, "invert");
  EXPECT_TRUE(same(result, ~image));
  return {opencl_calls().group[0], opencl_calls().group[1]};
}

TEST(NewProcess, WhatTuneFoundIsUsed) {
  as_new_process([] {
    EXPECT_THAT(
        group_with_tuning(R"("tilings": {"map/1x8": {"span": 4, "rows": 1, "group_x": 2, "group_y": 8}}})"),
        testing::Pair(2, 8));
  });
}

TEST(NewProcess, ADamagedTuningIsPassedOverInSilence) {
  as_new_process([] {
    EXPECT_THAT(
        group_with_tuning(R"("tilings": {"map/1x8": {"span": 3, "rows": 1, "group_x": 2, "group_y": 8}}})"),
        testing::Not(testing::Pair(2, 8)));
  });
}

TEST(NewProcess, ChainsShareOnePinnedBufferForMats) {
  as_new_process([] {
    opencl_calls().deny_unified_memory = true;
    const cv::Mat parent = noise({3001, 3000});
    const cv::Mat image = parent({1, 1, 2999, 2998});
    const cv::Mat expected = dilated(image);
    for (const bool bound : {false, true}) {
      if (bound) chosen_device().bind();
      cv::Mat result;
      Chain(kStencil, chosen_device()).apply(image, result);
      EXPECT_TRUE(same(result, expected));
    }
    EXPECT_EQ(opencl_calls().pinned_buffers, 1);
  });
}

TEST(NewProcess, AChainsDeviceDoesNotBecomeTheDefaultAndWorkMayBePendingAtExit) {
  as_new_process([] {
    static const Chain kChain(kStencil, Backend::tuned);
    static const Chain kWithFrames("absdiff:@prev");
    const cv::Mat image = noise({640, 480});
    cv::Mat result;
    kChain.apply(image, result);
    EXPECT_TRUE(same(result, dilated(image)));
    // OpenCV takes only a GPU by itself.
    const bool by_default = Device::find().type() == "gpu";
    EXPECT_EQ(cv::ocl::useOpenCL(), by_default);
    EXPECT_EQ(std::async(std::launch::async, cv::ocl::useOpenCL).get(), by_default);

    chosen_device().bind();
    auto umat = copy_of<cv::UMat>(image);
    for (int call = 0; call < 20; ++call) {
      kChain.apply(umat, umat);
      kWithFrames.apply(umat, umat);
      apply(umat, umat, kStencil);
    }
  });
}

TEST(NewProcess, MatsGoToAnyDeviceAndUMatsStayOnTheirs) {
  // PoCL then offers two devices.
  setenv("POCL_DEVICES", "pthread pthread", 1);
  as_new_process([] {
    const std::vector<Device> devices = Device::all();
    if (devices.size() == 1 && devices.front().platform() != kPocl) return;
    ASSERT_GE(devices.size(), 2);
    devices.front().bind();
    const Chain chain(kStencil, devices.back());
    const cv::Mat image = noise({32, 4});
    auto umat = copy_of<cv::UMat>(image);
    cv::Mat result;
    chain.apply(image, result);
    EXPECT_TRUE(same(result, dilated(image)));
    EXPECT_THAT([&] { chain.apply(umat, result); }, throws<UsageError>("Device::bind"));
    EXPECT_THAT([&] { chain.apply(image, umat); }, throws<UsageError>("Device::bind"));
    EXPECT_TRUE(same(umat, image));
  });
  unsetenv("POCL_DEVICES");
}

TEST(NewProcess, AMatLargerThanTheDeviceRunsInStripsOrIsRefused) {
  if (Device::find().platform() != kPocl) GTEST_SKIP() << "only PoCL's memory can be cut";
  setenv("POCL_MEMORY_LIMIT", "1", 1);
  as_new_process([] {
    // One buffer can then have 256 MiB.
    const cv::Mat band = noise({16384, 61});
    cv::Mat image = cv::repeat(band, 270, 1);
    const cv::Mat expected = dilated(image.rowRange(0, 3 * band.rows)).rowRange(band.rows, 2 * band.rows);
    EXPECT_THAT([&] { Chain("equalize", Backend::tuned).apply(image, image); },
                throws<DeviceError>("Backend::cpu"));
    Chain(kStencil, Backend::tuned).apply(image, image);
    for (int top = band.rows; top < image.rows - band.rows; top += band.rows) {
      ASSERT_TRUE(same(image.rowRange(top, top + band.rows), expected)) << "at row " << top;
    }
  });
  unsetenv("POCL_MEMORY_LIMIT");
}

}  // namespace
}  // namespace cvocl::test
