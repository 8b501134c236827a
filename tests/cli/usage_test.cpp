#include <gmock/gmock.h>

#include <array>

#include "support/program.hpp"

namespace cvocl::test {
namespace {

using testing::HasSubstr;
using testing::Not;

void expect_wrong_usage(const std::vector<std::string>& arguments, const std::string& message) {
  const Outcome outcome = run_cvocl(arguments);
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr(message));
  EXPECT_EQ(outcome.out, "");
}

TEST(Usage, HelpShowsOnlyTheOptionsOfItsCommand) {
  const Outcome job = run_cvocl({"--help"});
  EXPECT_EQ(job.status, 0);
  EXPECT_THAT(job.out, HasSubstr("--skip-existing"));
  EXPECT_THAT(job.out, Not(HasSubstr("--baseline")));
  const Outcome bench = run_cvocl({"bench", "-h"});
  EXPECT_THAT(bench.out, HasSubstr("--baseline"));
  EXPECT_THAT(bench.out, Not(HasSubstr("--skip-existing")));
}

TEST(Usage, VersionGoesToStdout) {
  EXPECT_THAT(run_cvocl({"--version"}).out, testing::StartsWith("cvocl "));
}

TEST(Usage, RejectsMissingAndSurplusWords) {
  expect_wrong_usage({}, "needs CHAIN INPUT");
  expect_wrong_usage({"photo.jpg"}, "needs an input, as in `cvocl sobel photo.jpg`\n");
  expect_wrong_usage({"devises"}, "Did you mean \"devices\"?");
  expect_wrong_usage({"list", "all"}, "\"all\" is one word too many");
}

TEST(Usage, RejectsUnknownAndMisplacedOptions) {
  expect_wrong_usage({"sobel", "a.png", "--compar"}, "Did you mean \"--compare\"?");
  expect_wrong_usage({"devices", "--jobs", "2"}, "--jobs does not apply to cvocl devices");
  expect_wrong_usage({"sobel", "a.png", "--runs", "5"}, "add --compare");
  expect_wrong_usage({"sobel", "a.png", "-o"}, "--output");
}

TEST(Usage, RejectsBadValues) {
  expect_wrong_usage({"sobel", "a.png", "--backend", "tunned"}, "Did you mean \"tuned\"?");
  expect_wrong_usage({"sobel", "a.png", "--backend", "gpu"}, "write --device gpu");
  expect_wrong_usage({"sobel", "a.png", "--compare", "--runs", "0"}, "out of range");
  expect_wrong_usage({"sobel", "a.png", "--shard", "0/4"}, "I from 1 to N");
  expect_wrong_usage({"sobel", "a.png", "--shard", "5/4"}, "I from 1 to N");
  expect_wrong_usage({"sobel", "a.png", "--max-device-memory", "lots"}, "such as 500000, 64M");
  expect_wrong_usage({"sobel", "a.png", "--size", "640"}, "WIDTHxHEIGHT");
  expect_wrong_usage({"bench", "--sizes", "4k,20000x20000"}, "the limit is");
  expect_wrong_usage({"sobel", "a.png", "--compare", "--shard", "2/2"}, "--shard splits many files");
  expect_wrong_usage({"sobel", "a.png", "-o", ""}, "--output is empty");
}

TEST(Limits, OfOptions) {
  for (const auto& [command, option, value, message] :
       std::vector<std::array<std::string, 4>>{{"sobel", "--quality", "101", "..100"},
                                               {"sobel", "--runs", "1000001", "1..1000000"},
                                               {"sobel", "--jobs", "1025", "1..1024"},
                                               {"sobel", "--shard", "1/1000001", "N up to 1000000"},
                                               {"sobel", "--frames", "2000000001", "1..2000000000"},
                                               {"sobel", "--fps", "10001", "0.01..10000"},
                                               {"sobel", "--duration", "100000001", "up to 1e8 seconds"},
                                               {"sobel", "--max-pixels", "1000001T", "up to 1e18"},
                                               {"sobel", "--size", "32769x1", "up to 32768"},
                                               {"bench", "--matrix", "16512", "128..16384"}}) {
    expect_wrong_usage({command, "a.png", option, value}, message);
  }
  expect_wrong_usage({"sobel", "test:1000001x1", "--discard"}, "1..1000000");
}

TEST(Limits, OfListsPipesAndSavedResults) {
  const auto expect_failure = [](const Outcome& outcome, const std::string& message) {
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  };
  const Scratch folder;
  const std::string list = folder.write("list", "");
  std::filesystem::resize_file(list, (256 << 20) + 1);
  expect_failure(run_cvocl({"sobel", "--files-from", list, "--discard"}), "limit of 256 MiB");
  expect_failure(Process({"sh", "-c", R"(cat samples/coffee.png | "$0" sobel - --discard)", cvocl_path()},
                         {{{"VIPS_PIPE_READ_LIMIT", "100000"}}})
                     .wait(),
                 "over the limit for a pipe");
  const std::string deep =
      R"({"a": )" + std::string(200'000, '[') + std::string(200'000, ']') + R"(, "format": 1})";
  expect_failure(run_cvocl({"bench", "--baseline", folder.write("deep.json", deep)}), "deeper than 16");
}

TEST(Usage, RejectsContradictions) {
  expect_wrong_usage({"sobel", "a.png", "--json", "-o", "-"}, "--json contradicts --output -");
  expect_wrong_usage({"sobel", "a.png", "--compare", "--no-opencl"}, "--compare contradicts --no-opencl");
  expect_wrong_usage({"sobel", "a.png", "--no-opencl", "--backend=tuned"}, "contradicts --backend tuned");
  expect_wrong_usage({"sobel", "a.png", "--discard", "-o", "b.png"}, "--discard contradicts --output");
}

}  // namespace
}  // namespace cvocl::test
