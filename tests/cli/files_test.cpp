#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>
#include <thread>

#include "cli/cached_programs.hpp"
#include "core/test_picture.hpp"
#include "io/still.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/program.hpp"

namespace cvocl::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Files : public testing::Test {
 protected:
  Outcome cvocl(std::vector<std::string> arguments, Launch launch = {}) const {
    launch.folder = folder.path();
    return run_cvocl(std::move(arguments), launch);
  }
  Launch without_opencl() const { return {{{"OCL_ICD_VENDORS", no_drivers.path()}}}; }

  /// Of mixed sizes.
  static cv::Mat picture(int number) { return test_picture({64 + number % 5, 48 + number % 3, 3}, number); }
  static std::string name(int number) { return fmt::format("{}/{}.png", number % 2, number); }
  void make_pictures(int count) const {
    for (int i = 0; i < count; ++i) write_still(folder / ("in/" + name(i)), picture(i));
  }
  cv::Mat pixels(const std::string& file) const { return read_still(folder / file).pixels; }
  void expect_edges(int count) const {
    for (int i = 0; i < count; ++i) {
      EXPECT_TRUE(same_pixels(pixels("out/" + name(i)), apply("sobel", picture(i), Backend::cpu))) << name(i);
    }
  }

  Scratch folder;
  Scratch no_drivers;
};

TEST_F(Files, WritesBesideTheInputAndSaysWhereItRan) {
  write_still(folder / "scan[1].png", picture(1));
  const Outcome outcome = cvocl({"gray,sobel", "scan[1].png"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("scan[1].gray-sobel.png"), HasSubstr("CPU")));
  EXPECT_TRUE(same_pixels(pixels("scan[1].gray-sobel.png"), apply("sobel", picture(1), Backend::cpu)));
}

TEST_F(Files, LoadsNoDriverForOneSmallImage) {
  const auto loads_driver = [&](const std::string& option) {
    const Outcome outcome = cvocl({"sobel", "test:512x512", "--discard", option}, {{{"LD_DEBUG", "files"}}});
    EXPECT_EQ(outcome.status, 0);
    std::istringstream lines(outcome.err);
    for (std::string line; std::getline(lines, line);) {
      if (testing::Value(line, testing::ContainsRegex("dynamically loaded by .*libOpenCL"))) return true;
    }
    return false;
  };
  EXPECT_FALSE(loads_driver("--no-opencl"));
  EXPECT_FALSE(loads_driver("--backend=auto"));
  EXPECT_TRUE(loads_driver("--backend=tuned"));
}

TEST_F(Files, ANamedBackendNeverFallsBack) {
  make_pictures(3);
  const Outcome named = cvocl({"sobel", "in", "-o", "out", "--backend", "tuned"}, without_opencl());
  EXPECT_EQ(named.status, 3) << named;
  EXPECT_FALSE(fs::exists(folder / "out"));
  EXPECT_EQ(cvocl({"sobel", "in", "-o", "out"}, without_opencl()).status, 0);
  expect_edges(3);
}

TEST_F(Files, StrictRefusesAStageOnTheCpu) {
  const Outcome lenient = cvocl({"median:7", "test:64x64", "--discard", "--backend", "umat"});
  EXPECT_THAT(lenient.out, HasSubstr("median on the CPU")) << lenient;
  const Outcome strict = cvocl({"median:7", "test:64x64", "-o", "a.png", "--backend", "umat", "--strict"});
  EXPECT_EQ(strict.status, 3) << strict;
  EXPECT_FALSE(fs::exists(folder / "a.png"));
}

TEST_F(Files, GoesThroughPipes) {
  write_still(folder / "a.png", picture(1));
  const Outcome tiff =
      cvocl({"sobel", "-", "-o", "-", "--format", "tif"}, {.input = read_file(folder / "a.png")});
  ASSERT_EQ(tiff.status, 0) << tiff.err;
  folder.write("b.tif", tiff.out);
  const Outcome piped =
      Process({"sh", "-c", "cat b.tif | \"$0\" copy - | cat", cvocl_path()}, {.folder = folder.path()})
          .wait();
  folder.write("c", piped.out);
  EXPECT_THAT(piped.out, testing::StartsWith("II*"));
  EXPECT_TRUE(same_pixels(pixels("c"), apply("sobel", picture(1), Backend::cpu)));
}

TEST_F(Files, FiltersEveryPageOrWarns) {
  write_still(folder / "a.tif", std::vector{picture(1), picture(2)});
  ASSERT_EQ(cvocl({"sobel", "a.tif", "-o", "b.tif"}).status, 0);
  StillReader reader(folder / "b.tif");
  for (int page = 0; page < 2; ++page) {
    cv::Mat written;
    reader.seek(page);
    reader.read(written);
    EXPECT_TRUE(same_pixels(written, apply("sobel", picture(page + 1), Backend::cpu)));
  }
  EXPECT_THAT(cvocl({"sobel", "a.tif", "-o", "b.png"}).err, HasSubstr("first of 2"));
}

TEST_F(Files, LeavesNoDarkFringeOverWhite) {
  cv::Mat disc(32, 32, CV_8UC4, cv::Scalar::all(0));
  disc({8, 8, 16, 16}).setTo(cv::Scalar::all(255));
  write_still(folder / "a.png", disc);
  ASSERT_EQ(cvocl({"blur:2", "a.png", "-o", "b.ppm"}).status, 0);
  EXPECT_TRUE(
      same_pixels(pixels("b.ppm"), cv::Mat(32, 32, CV_8UC3, cv::Scalar::all(255)), Tolerance::one_level()));
  ASSERT_EQ(cvocl({"copy", "a.png", "-o", "c.ppm", "--background", "#0a14fa"}).status, 0);
  EXPECT_EQ(pixels("c.ppm").at<cv::Vec3b>(0, 0), cv::Vec3b(10, 20, 250));
  EXPECT_EQ(cvocl({"copy", "a.png", "--background", "mauve"}).status, 2);
}

TEST_F(Files, ReportsAFullDisk) {
  const Outcome outcome = cvocl({"copy", "test:64x64", "-o", "/dev/full"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
}

TEST_F(Files, AFolderGoesOnPastABadFile) {
  make_pictures(6);
  folder.write("in/cut \"short\".png", read_file(folder / ("in/" + name(0))).substr(0, 2000));
  folder.write("in/notes.txt", "text");
  const Outcome outcome = cvocl({"sobel", "in", "-o", "out", "--backend", "tuned", "--json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cut \"short\".png"));
  expect_edges(6);
  EXPECT_FALSE(fs::exists(folder / "out/cut \"short\".png"));
  const Json report = Json::parse(outcome.out);
  EXPECT_EQ(report["files"].size(), 8);
  EXPECT_EQ(report["files"][0]["stages"][0]["ran_on"], "device");
  EXPECT_EQ(report["files"][6]["status"], "failed");
  EXPECT_THAT(cvocl({"sobel", "in", "-o", "out"}).out,
              AllOf(HasSubstr("6 done, 1 skipped, 1 failed"), HasSubstr("decode")));
}

TEST_F(Files, MixedSizesCompileOneProgram) {
  make_pictures(15);
  const Scratch cache;
  const Outcome outcome =
      cvocl({"sobel", "in", "--discard", "--backend", "tuned"},
            {{{"POCL_CACHE_DIR", cache.path()}, {"OPENCV_OPENCL_CACHE_DIR", cache.path()}}});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(cached_programs(cache.path()).size(), 1);
}

TEST_F(Files, ADryRunWritesNothing) {
  make_pictures(2);
  EXPECT_THAT(cvocl({"sobel", "in", "-o", "out", "--dry-run"}).out, HasSubstr("in/1/1.png -> out/1/1.png"));
  EXPECT_FALSE(fs::exists(folder / "out"));
}

TEST_F(Files, SkipExistingFinishesAJobThatWasStopped) {
  constexpr int kCount = 12;
  const cv::Mat noisy = test_picture({700, 500, 3});
  write_still(folder / "one.ppm", noisy);
  fs::create_directory(folder / "in");
  for (int i = 0; i < kCount; ++i)
    fs::create_symlink(folder / "one.ppm", folder / fmt::format("in/{}.ppm", i));
  for (const int signal : {SIGINT, SIGKILL}) {
    const std::string out = fmt::format("out{}", signal);
    Process job({cvocl_path(), "copy", "in", "-o", out, "--format", "png", "-j", "1"},
                {.folder = folder.path()});
    for (int waits = 0; waits < 60'000 && !fs::exists(folder / (out + "/0.png")); ++waits) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    job.send(signal);
    EXPECT_EQ(job.wait().status, 128 + signal);
    const Json rest =
        Json::parse(cvocl({"copy", "in", "-o", out, "--format", "png", "--skip-existing", "--json"}).out);
    EXPECT_GT(rest["skipped"], 0);
    EXPECT_GT(rest["done"], 0);
    for (int i = 0; i < kCount; ++i)
      EXPECT_TRUE(same_pixels(pixels(fmt::format("{}/{}.png", out, i)), noisy));
  }
}

TEST_F(Files, SpreadsAFolderOverTwoDevices) {
  make_pictures(12);
  // PoCL then offers two devices. A machine with a GPU needs two of those instead, so only PoCL is shown.
  no_drivers.write("pocl.icd", read_file("/etc/OpenCL/vendors/pocl.icd"));
  const Outcome outcome =
      cvocl({"sobel", "in", "-o", "out", "--device", "all", "--json"},
            {{{"OCL_ICD_VENDORS", no_drivers.path()}, {"POCL_DEVICES", "pthread pthread"}}});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(Json::parse(outcome.out)["devices"].size(), 2) << outcome;
  expect_edges(12);
}

TEST_F(Files, TheGnuParallelSampleCoversTheFolder) {
  make_pictures(7);
  const Outcome outcome = Process({fs::absolute("samples/gnu-parallel.sh"), "3", "sobel", "in", "out"},
                                  {{{"CVOCL", cvocl_path()}}, folder.path()})
                              .wait();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("3 done, 0 skipped"), HasSubstr("2 done, 0 skipped"),
                                 Not(HasSubstr("7 done"))));
  expect_edges(7);
}

TEST_F(Files, ComparesWholeJobs) {
  make_pictures(4);
  const Outcome outcome = cvocl({"gray", "in", "--compare", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Json backends = Json::parse(outcome.out)["backends"];
  for (const char* backend : {"cpu", "umat", "tuned"}) {
    EXPECT_EQ(backends[backend]["done"], 4);
    EXPECT_DOUBLE_EQ(backends[backend]["images_per_second"], 4 / backends[backend]["seconds"].get<double>());
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Files, FastShrinkGivesTheSameSizeAndNearlyTheSamePicture) {
  write_still(folder / "a.jpg", test_picture({1003, 761, 3}));
  ASSERT_EQ(cvocl({"resize:fit=100x100", "a.jpg", "-o", "exact.png"}).status, 0);
  ASSERT_EQ(cvocl({"resize:fit=100x100", "a.jpg", "-o", "fast.png", "--fast-shrink"}).status, 0);
  ASSERT_EQ(pixels("fast.png").size(), pixels("exact.png").size());
  EXPECT_THAT(cv::PSNR(pixels("fast.png"), pixels("exact.png")), AllOf(testing::Gt(28), testing::Lt(100)));
  EXPECT_EQ(cvocl({"sobel", "a.jpg", "--fast-shrink"}).status, 2);
}

}  // namespace
}  // namespace cvocl::test
