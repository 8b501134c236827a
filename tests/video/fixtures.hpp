#pragma once

// Videos that FFmpeg's own programs make and inspect.

#include <gmock/gmock.h>

#include <chrono>
#include <sstream>
#include <thread>

#include "support/program.hpp"

namespace cvocl::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// For command lines whose words hold no spaces.
inline std::vector<std::string> words(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
template <class Condition>
bool eventually(const Condition& condition) {
  for (int tries = 0; tries < 6000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

class VideoTest : public testing::Test {
 protected:
  Outcome cvocl(const std::string& line, Launch launch = {}) const {
    launch.folder = folder.path();
    return run_cvocl(words(line), launch);
  }

  /// Returns its warnings.
  std::string succeeds(const std::string& line) const {
    const Outcome outcome = cvocl(line);
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome;
    return outcome.err;
  }

  /// Returns its stdout.
  std::string tool(const std::string& line) const {
    const Outcome outcome = Process(words(line), {.folder = folder.path()}).wait();
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome;
    // FFmpeg 8.0 says this once at the end of any Opus track, also of its own.
    EXPECT_THAT(outcome.err,
                testing::MatchesRegex("(.opus @ 0x[0-9a-f]+. Error parsing Opus packet header.\n)?"))
        << line;
    return outcome.out;
  }

  std::string ffmpeg(const std::string& line) const { return tool("ffmpeg -v error -y " + line); }

  std::string probe(const std::string& file, const std::string& entries,
                    const std::string& stream = "v") const {
    return tool("ffprobe -v error -of default=nw=1:nk=1 -select_streams " + stream + " -show_entries " +
                entries + " " + file);
  }

  /// FFmpeg 4 has the second name.
  std::string times(const std::string& file) const { return probe(file, "frame=pts_time,pkt_pts_time"); }
  std::size_t count_frames(const std::string& file) const { return words(times(file)).size(); }
  bool exists(const std::string& file) const { return std::filesystem::exists(folder / file); }

  Scratch folder;
};

}  // namespace cvocl::test
