// The program beside other processes, without a usable home folder, and with nowhere to print.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <deque>

#include "cli/cached_programs.hpp"
#include "support/program.hpp"

namespace cvocl::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

class Surroundings : public testing::Test {
 protected:
  /// cvocl with no cache but what `setup`, a command such as env, gives it.
  Words command(const Words& setup, const Words& arguments) const {
    Words words{"env",
                "-uHOME",
                "-uXDG_CACHE_HOME",
                "-uPOCL_CACHE_DIR",
                "-uOPENCV_OPENCL_CACHE_DIR",
                "TMPDIR=" + folder.path().string()};
    words.insert(words.end(), setup.begin(), setup.end());
    words.push_back(cvocl_path());
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
  }

  static Words job(const std::string& backend = "tuned") {
    return {"invert", "test:32x8:gray", "-o", "-", "--format", "pgm", "--backend", backend};
  }

  static void expect_right_pixels(const Outcome& outcome) {
    // The header holds the time.
    const auto pixels = [](const std::string& pgm) { return pgm.substr(pgm.size() - 32 * 8); };
    static const std::string kExpected = pixels(run_cvocl(job("cpu")).out);
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(pixels(outcome.out), kExpected);
  }

  /// Runs cvocl, as "$@", in a line of bash that may write to descriptor 3: a pipe whose reader is gone.
  Outcome in_shell(const std::string& line, const Words& arguments) const {
    Words words{"bash", "-c", "exec 3> >(:); wait $!; " + line, "bash", cvocl_path()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return Process(words, {.folder = folder.path()}).wait();
  }

  Scratch folder;
};

TEST_F(Surroundings, EightProcessesFillAColdCacheAndOneOutlivesItsTruncation) {
  const Words words = command({"XDG_CACHE_HOME=" + folder.path().string()}, job());
  std::deque<Process> processes;
  for (int i = 0; i < 8; ++i) processes.emplace_back(words);
  for (Process& process : processes) expect_right_pixels(process.wait());

  const std::vector<fs::path> programs = cached_programs(folder.path());
  ASSERT_EQ(programs.size(), 1);
  fs::resize_file(programs[0], fs::file_size(programs[0]) / 2);
  expect_right_pixels(Process(words).wait());
}

TEST_F(Surroundings, KernelsRunWithAReadOnlyHomeOrNone) {
  const fs::path home = folder / "home";
  fs::create_directory(home);
  fs::permissions(home, fs::perms::owner_read | fs::perms::owner_exec);
  Words setup{"HOME=" + home.string()};
  // Without this capability, permissions bind root too.
  if (geteuid() == 0)
    setup.insert(setup.end(), {"setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"});
  expect_right_pixels(Process(command(setup, job())).wait());
  EXPECT_TRUE(fs::is_empty(home));

  expect_right_pixels(Process(command({}, job())).wait());
  const fs::path cache = folder / fmt::format("cvocl-cache-{}", geteuid());
  EXPECT_EQ(cached_programs(cache).size(), 1);

  for (const Words& homeless : {setup, Words()}) {
    const Outcome tuned = Process(command(homeless, {"tune", "invert", "test:32x8:gray"})).wait();
    EXPECT_EQ(tuned.status, 1) << tuned;
    EXPECT_THAT(tuned.err, HasSubstr("set XDG_CACHE_HOME"));
  }
}

TEST_F(Surroundings, ACacheFolderThatOthersCanWriteIsNotUsed) {
  const fs::path cache = folder / fmt::format("cvocl-cache-{}", geteuid());
  fs::create_directory(cache);
  fs::permissions(cache, fs::perms::all);
  EXPECT_EQ(Process(command({"XDG_CACHE_HOME=" + folder.write("a file", "")}, {"devices"})).wait().status, 0);
  EXPECT_TRUE(fs::is_empty(cache));
}

TEST_F(Surroundings, AClosedOutputIsAFailureWithItsCause) {
  for (const Words& arguments :
       {job("cpu"), Words{"list"}, Words{"invert", "test:8x8", "--discard", "--json"},
        Words{"invert", "test:8x8", "--frames", "2", "-o", "-", "--format", "y4m"}}) {
    for (const auto& [line, cause] :
         {std::pair(R"("$@" >&3)", "Broken pipe"), std::pair(R"("$@" >&-)", "Bad file descriptor")}) {
      const Outcome outcome = in_shell(line, arguments);
      EXPECT_EQ(outcome.status, 1) << outcome;
      EXPECT_THAT(outcome.err, HasSubstr(cause));
    }
  }
}

TEST_F(Surroundings, AnEndlessVideoStopsWhenItsReaderDoes) {
  const Outcome outcome = in_shell(
      R"(set -o pipefail; "$@" | head -c9)",
      {"invert", "test:64x48", "--frames", "2000000000", "-o", "-", "--no-opencl", "--format", "y4m"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.out, "YUV4MPEG2");
  EXPECT_THAT(outcome.err, HasSubstr("Broken pipe"));
}

TEST_F(Surroundings, AClosedLogEndsNoJob) {
  for (const char* line : {R"("$@" 2>&3)", R"("$@" 2>&- <&-)"}) {
    Words arguments = job("cpu");
    arguments.emplace_back("--verbose");
    expect_right_pixels(in_shell(line, arguments));
  }
}

}  // namespace
}  // namespace cvocl::test
