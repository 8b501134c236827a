#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "support/device.hpp"
#include "support/scratch.hpp"
#include "tools/doctor/setup.hpp"
#include "tools/tuning/tuner.hpp"
#include "tools/tuning/tuning_store.hpp"

namespace cvocl::tools {
namespace {

using testing::HasSubstr;

constexpr std::string_view kRiggedCopy = R"(
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  // Four rows at once is the fastest, since it writes nothing.
  if (ROWS == 4 || origin.x >= in_size.x) return;
  for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); ++y) {
    InPixel pixels[SPAN];
    read_run(ARGS, origin.x, y, SPAN, pixels);
    volatile int waste = 0;
    for (int i = 0; ROWS == 2 && i < 500; ++i) ++waste;
    write_run(ARGS, origin.x, y, SPAN, pixels);
  }
})";

Tiling with_rows(int rows) {
  return {1, rows, 32, 4};
}

/// A copy with three tilings that fit: one row is right, two are right but far slower, and four are wrong.
TuneRequest rigged_request(int default_rows) {
  Filter filter;
  filter.name = "rigged";
  filter.bind = [=](const Args&, const Shape& input) {
    KernelStep step;
    step.name = "rigged";
    step.sources = {{"rigged.cl", std::string(kRiggedCopy)}};
    step.output = input;
    step.gpu_tiling = step.cpu_tiling = with_rows(default_rows);
    step.local_bytes = [](const Tiling& tiling) -> std::size_t {
      return tiling == with_rows(tiling.rows) && tiling.rows <= 4 ? 0 : 1 << 30;
    };
    Stage stage;
    stage.output = input;
    stage.opencv = [](cv::InputArray src, cv::OutputArray dst, Workspace&) { src.copyTo(dst); };
    stage.steps = {step};
    return stage;
  };
  TuneRequest request;
  request.workloads = {{"rigged", {{filter, {}}}, test_picture({.width = 400, .height = 240})}};
  request.budget_seconds = 600;
  return request;
}

TEST(Tuner, FindsTheFasterShapeAndRejectsTheWrongOne) {
  const KernelTuning result = tune(test::device(), rigged_request(2)).at(0);
  EXPECT_EQ(result.status, KernelTuning::Status::searched);
  EXPECT_EQ(result.winner, with_rows(1));
  EXPECT_EQ(result.rejected, 1);
}

TEST(Tuner, RecoversFromABadStart) {
  for (const int rows : {2, 4}) {
    TuneRequest request = rigged_request(1);
    request.start = {{"rigged/1x8", with_rows(rows)}};
    const KernelTuning result = tune(test::device(), request).at(0);
    EXPECT_EQ(result.key, "rigged/1x8");
    EXPECT_FALSE(result.winner) << rows;
    EXPECT_EQ(result.rejected, rows == 4 ? 1 : 0);
  }
}

TEST(Tuner, DoesNotTuneAKernelThatIsWrongAlready) {
  TuneRequest request = rigged_request(4);
  // Unlike the other tests' picture, which pooled buffers may still hold.
  request.workloads[0].picture = test_picture({.width = 400, .height = 240}, 2);
  EXPECT_EQ(tune(test::device(), request).at(0).status, KernelTuning::Status::wrong_pixels);
}

ocl::DeviceInfo some_device(const std::string& driver = "1.0") {
  ocl::DeviceInfo device;
  device.name = "../A GPU";
  device.platform = "A platform";
  device.driver_version = driver;
  return device;
}

TEST(TuningStore, KeepsOtherKeysAndOtherDevicesApart) {
  const test::Scratch scratch;
  const TuningStore store(some_device(), "1", scratch / "cache");
  EXPECT_EQ(store.load().warning, "");
  store.update({{"a", with_rows(1)}, {"b", with_rows(2)}});
  store.update({{"a", std::nullopt}, {"c", with_rows(4)}});
  EXPECT_EQ(store.load().tuning, (Tuning{{"b", with_rows(2)}, {"c", with_rows(4)}}));
  EXPECT_EQ(store.path().parent_path(), scratch / "cache");

  ocl::DeviceInfo other = some_device();
  other.platform = "Another";
  EXPECT_TRUE(TuningStore(other, "1", scratch / "cache").load().tuning.empty());
}

TEST(TuningStore, IgnoresAStaleOrDamagedFile) {
  const test::Scratch scratch;
  const TuningStore store(some_device(), "1", scratch.path());
  store.update({{"a", Tiling{8, 2, 32, 4}}});
  EXPECT_THAT(TuningStore(some_device("2.0"), "1", scratch.path()).load().warning,
              HasSubstr("version of the driver"));

  const std::string sound = test::read_file(store.path());
  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(sound).replace(sound.find(from), from.size(), to);
  };
  for (const std::string& text :
       {sound.substr(0, sound.size() / 2), std::string(), std::string("[]"), std::string(100000, '['),
        with("\"span\": 8", "\"span\": 3"), with("\"rows\": 2", "\"rows\": 0"),
        with("\"rows\": 2", "\"rows\": \"2\""), with("\"rows\": 2", "\"rows\": 4294967298"),
        with("\"format\": 1", "\"format\": 2"), with("\"format\": 1", "\"format\": 1e300"),
        with("\"span\": 8", "\"span\": 64"), with("\"rows\": 2", "\"rows\": 257"),
        with("\"group_x\": 32", "\"group_x\": 1025"),
        with("{", "{\"a\": " + std::string(200000, '[') + std::string(200000, ']') + ","),
        sound + std::string(1 << 20, ' ')}) {
    std::ofstream(store.path()) << text;
    EXPECT_THAT(store.load().warning, HasSubstr("ignoring")) << text.substr(0, 400);
    EXPECT_TRUE(store.load().tuning.empty());
  }
}

TEST(TuningStore, OpensTheFileOfTheFirstReleaseWhole) {
  const test::Scratch scratch;
  const TuningStore store(some_device(), "99.0", scratch.path());
  // Its name is part of the format.
  scratch.write("tuning-A-platform----A-GPU.json", test::read_file("tests/tools/tuning-0.1.0.json"));
  Tuning expected{
      {"map/3x8", {8, 2, 64, 2}}, {"my filter.cl/4x32", {32, 256, 1024, 1}}, {"sobel/1x16", {1, 1, 1, 1024}}};
  EXPECT_EQ(store.load().warning, "");
  EXPECT_EQ(store.load().tuning, expected);
  store.update({{"new", expected["new"]}});
  EXPECT_EQ(store.load().tuning, expected);
}

TEST(TuningStore, RefusesToGrowPastWhatItWouldRead) {
  const test::Scratch scratch;
  const TuningStore store(some_device(), "1", scratch.path());
  store.update({{"a", Tiling{}}});
  EXPECT_THAT(
      [&] {
        store.update({{std::string(1 << 20, 'b'), Tiling{}}});
      },
      testing::ThrowsMessage<IoError>(HasSubstr("limit of 1 MiB")));
  EXPECT_EQ(store.load().tuning.size(), 1);
}

TEST(TuningStore, ConcurrentUpdatesLoseNothing) {
  const test::Scratch scratch;
  const TuningStore store(some_device(), "1", scratch.path());
  {
    std::vector<std::jthread> writers;
    writers.reserve(8);
    for (int writer = 0; writer < 8; ++writer) {
      writers.emplace_back([&store, writer] {
        for (int i = 0; i < 10; ++i) {
          store.update({{fmt::format("{}/{}", writer, i), with_rows(1)}});
          EXPECT_EQ(store.load().warning, "");
        }
      });
    }
  }
  EXPECT_EQ(store.load().tuning.size(), 80);
}

tools::Setup sound_setup() {
  tools::Setup setup;
  setup.icd_folder = "/etc/OpenCL/vendors";
  setup.registered = {{"/etc/OpenCL/vendors/pocl.icd", "libpocl.so.2"}};
  return setup;
}

/// "id: remedy" for each problem.
std::string problems_of(const tools::Setup& setup) {
  std::string text;
  for (const Finding& finding : diagnose(setup)) {
    if (finding.level == Finding::Level::problem) text += fmt::format("{}: {}\n", finding.id, finding.remedy);
  }
  return text;
}

TEST(Diagnosis, FindsNoProblemInASoundSetUp) {
  tools::Setup setup = sound_setup();
  setup.gpu_nodes = {{"/dev/dri/renderD128", true, "render"}};
  setup.variables = {{"CUDA_VISIBLE_DEVICES", "0"}, {"OCL_ICD_VENDORS", "/opt/icd"}};
  EXPECT_EQ(problems_of(setup), "");
}

TEST(Diagnosis, GivesTheRemedyForEachFault) {
  tools::Setup setup = sound_setup();
  setup.opencv_has_opencl = false;
  setup.unregistered = {{"", "libnvidia-opencl.so.1"}};
  setup.gpu_nodes = {{"/dev/dri/renderD128", false, "render"}};
  setup.variables = {{"CUDA_VISIBLE_DEVICES", ""}};
  const std::string problems = problems_of(setup);
  EXPECT_THAT(problems, HasSubstr("-DWITH_OPENCL=ON"));
  EXPECT_THAT(problems, HasSubstr("echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd"));
  EXPECT_THAT(problems, HasSubstr("no-permission: sudo usermod -aG render"));
  EXPECT_THAT(problems, HasSubstr("environment: Unset CUDA_VISIBLE_DEVICES"));
}

}  // namespace
}  // namespace cvocl::tools
