// Whole jobs with the codec on the device, beside the same jobs with no OpenCL.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "codecs/fixtures.hpp"
#include "core/test_picture.hpp"
#include "io/still.hpp"
#include "support/program.hpp"

namespace cvocl::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

/// With an orientation in its EXIF, and a comment.
std::string with_metadata(const std::string& file, int orientation) {
  using namespace std::string_literals;
  return file.substr(0, 2) + "\xFF\xE1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
         static_cast<char>(orientation) + std::string(6, 0) + "\xFF\xFE\0\x07hello"s + file.substr(2);
}

class CodecJobs : public testing::Test {
 protected:
  static constexpr int kOrdinary = 16;

  void SetUp() override {
    for (int i = 0; i < kOrdinary; ++i) {
      const cv::Mat picture = test_picture({70 + 13 * i, 160 - 7 * i, i % 5 == 4 ? 1 : 3}, i);
      const std::string file =
          make_jpeg(picture, {.luma = {1 + i % 2, 1 + i / 2 % 2}, .restart_interval = i % 3});
      folder.write(fmt::format("in/{:02}.jpg", i), i < 8 ? with_metadata(file, i + 1) : file);
    }
  }

  void add_unusual_files() const {
    const cv::Mat picture = test_picture({90, 60, 3});
    const std::string file = make_jpeg(picture);
    folder.write("in/03-progressive.jpg", make_jpeg(picture, {.progressive = true}));
    folder.write("in/05-cmyk.jpg", make_jpeg(test_picture({90, 60, 4})));
    folder.write("in/07-cut.jpg", file.substr(0, file.size() * 2 / 3));
    folder.write("in/09-gap.jpg", file.substr(0, file.size() - 300) + file.substr(file.size() - 100));
    write_still(folder / "in/11-lossless.png", picture);
  }

  [[nodiscard]] Outcome cvocl(Words words, const Words& more, Launch launch = {}) const {
    words.insert(words.end(), more.begin(), more.end());
    launch.folder = folder.path();
    return run_cvocl(std::move(words), launch);
  }

  [[nodiscard]] std::map<std::string, std::string> files_in(const std::string& name) const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::directory_iterator(folder / name))
      files[entry.path().filename()] = read_file(entry.path());
    return files;
  }

  void expect_the_cpus_files(const std::string& made, const Words& job) const {
    fs::remove_all(folder / "cpu");
    (void)cvocl(job, {"-o", "cpu", "--no-opencl"});
    const auto expected = files_in("cpu");
    const auto found = files_in(made);
    ASSERT_GE(expected.size(), kOrdinary);
    EXPECT_EQ(found.size(), expected.size());
    for (const auto& [name, bytes] : expected)
      EXPECT_TRUE(found.contains(name) && found.at(name) == bytes) << name;
  }

  Scratch folder;
};

TEST_F(CodecJobs, WriteTheFilesOfTheCpu) {
  const std::vector<Words> jobs{{"copy", "in"},
                                {"blur:5", "in", "--quality", "95"},
                                {"resize:fit=40x40:antialias=true", "in", "--quality", "30"},
                                {"copy", "in", "--format", "png"},
                                {"copy", "in", "--max-device-memory", "1M"}};
  for (const Words& job : jobs) {
    SCOPED_TRACE(testing::PrintToString(job));
    fs::remove_all(folder / "out");
    const Outcome outcome = cvocl(job, {"-o", "out", "--codec-on", "device", "--strict", "--json"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    const Json summary = Json::parse(outcome.out);
    for (const Json& file : summary["files"]) {
      EXPECT_EQ(file["decoded_on"], "device");
      EXPECT_EQ(file["encoded_on"], job.back() == "png" ? "cpu" : "device");
    }
    expect_the_cpus_files("out", job);
  }
}

TEST_F(CodecJobs, LeaveUnusualFilesToTheCpuWithItsMessages) {
  add_unusual_files();
  const Outcome on_device = cvocl({"copy", "in", "-o", "out", "--json"}, {"--codec-on", "device", "-j", "1"});
  const Outcome on_cpu = cvocl({"copy", "in", "-o", "other", "--json"}, {"--no-opencl"});
  EXPECT_EQ(on_device.status, on_cpu.status);
  const Json files = Json::parse(on_device.out)["files"];
  const Json expected = Json::parse(on_cpu.out)["files"];
  ASSERT_EQ(files.size(), expected.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string input = files[i]["input"];
    for (const char* key : {"status", "error", "warnings"})
      EXPECT_EQ(files[i].value(key, Json()), expected[i].value(key, Json())) << input;
    if (files[i]["status"] != "done") continue;
    EXPECT_EQ(files[i]["decoded_on"], input.find('-') == std::string::npos ? "device" : "cpu") << input;
    EXPECT_EQ(expected[i]["decoded_on"], "cpu");
  }
  expect_the_cpus_files("out", {"copy", "in"});
}

TEST_F(CodecJobs, FailWhatTheDeviceCannotTakeUnderStrict) {
  add_unusual_files();
  const Outcome outcome = cvocl({"copy", "in", "-o", "out"}, {"--codec-on", "device", "--strict"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(
      outcome.err,
      HasSubstr("03-progressive.jpg: --strict: the device cannot decode it, since it is progressive"));
  EXPECT_EQ(files_in("out").size(), kOrdinary + 1) << outcome;
}

TEST_F(CodecJobs, ContradictionsAreRefused) {
  for (const std::string other : {"--no-opencl", "--backend=cpu", "--backend=umat"}) {
    const Outcome outcome = cvocl({"copy", "in", "-o", "out"}, {"--codec-on", "device", other});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("--codec-on device"));
  }
}

TEST_F(CodecJobs, ShardsAndTwoDevicesCoverTheFolder) {
  const Scratch drivers;
  drivers.write("pocl.icd", read_file("/etc/OpenCL/vendors/pocl.icd"));
  for (const std::string shard : {"1/2", "2/2"}) {
    const Outcome outcome =
        cvocl({"invert", "in", "-o", "out", "--codec-on", "device", "--json"},
              {"--shard", shard, "--device", "all"},
              {{{"OCL_ICD_VENDORS", drivers.path()}, {"POCL_DEVICES", "pthread pthread"}}});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(Json::parse(outcome.out)["devices"].size(), 2) << outcome;
  }
  expect_the_cpus_files("out", {"invert", "in"});
}

TEST_F(CodecJobs, SkipExistingFinishesAJobThatWasStopped) {
  folder.write("one.jpg", make_jpeg(test_picture({700, 500, 3})));
  for (int i = 0; i < 200; ++i)
    fs::create_symlink(folder / "one.jpg", folder / fmt::format("in/more{}.jpg", i));
  Process job({cvocl_path(), "copy", "in", "-o", "out", "--codec-on", "device"}, {.folder = folder.path()});
  for (int waits = 0; waits < 60'000 && !fs::exists(folder / "out/00.jpg"); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  job.send(SIGINT);
  EXPECT_EQ(job.wait().status, 128 + SIGINT);
  const Json rest = Json::parse(
      cvocl({"copy", "in", "-o", "out", "--json"}, {"--skip-existing", "--codec-on", "device"}).out);
  EXPECT_GT(rest["skipped"], 0);
  EXPECT_GT(rest["done"], 0);
  expect_the_cpus_files("out", {"copy", "in"});
}

TEST_F(CodecJobs, AComparisonShowsWhereTheTimeWent) {
  const Outcome outcome =
      cvocl({"invert", "in", "-o", "out", "--compare"}, {"--codec-on", "device", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Json backends = Json::parse(outcome.out)["backends"];
  EXPECT_EQ(backends["cpu"]["decoded_on_device"], 0);
  EXPECT_EQ(backends["tuned"]["encoded_on_device"], kOrdinary);
  const Json shares = backends["tuned"]["time_share"];
  EXPECT_NEAR(double(shares["decode"]) + double(shares["device"]) + double(shares["encode"]), 1, 1e-6);
  expect_the_cpus_files("out", {"invert", "in"});
}

}  // namespace
}  // namespace cvocl::test
