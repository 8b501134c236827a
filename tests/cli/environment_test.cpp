// Drivers and codecs change the environment as they start, while other threads read it.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "support/program.hpp"

namespace cvocl::test {
namespace {

TEST(Environment, ADriversChangesLeaveAReadersTableAlone) {
  const Scratch folder;
  const std::filesystem::path driver =
      std::filesystem::path(cvocl_path()).replace_filename("tests/libfake_driver.so");
  folder.write("fake.icd", driver.string() + "\n");
  folder.write("pocl.icd", "libpocl.so.2\n");
  const Outcome outcome = run_cvocl({"invert", "test:32x8:gray", "--discard", "--backend", "tuned"},
                                    {.environment = {{"OCL_ICD_VENDORS", folder.path()},
                                                     {"FAKE_DRIVER", "environment"},
                                                     {"FAKE_REPORT", folder / "report"},
                                                     {"CVOCL_DEVICE", ""}}});
  EXPECT_EQ(outcome.status, 0) << outcome;

  EXPECT_EQ(read_file(folder / "report"), "undisturbed");
}

TEST(Environment, ThreadsLoseNoneOfEachOthersVariables) {
  constexpr int kThreads = 4;
  constexpr int kVariables = 100;
  const auto name = [](int thread, int i) { return "CHANGED_" + std::to_string(thread * kVariables + i); };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([=] {
      for (int i = 0; i < kVariables; ++i) setenv(name(thread, i).c_str(), "set", 1);
      for (int i = 0; i < kVariables; ++i) {
        EXPECT_STREQ(std::getenv(name(thread, i).c_str()), "set");
        unsetenv(name(thread, i).c_str());
      }
    });
  }
  threads.clear();
  for (char** entry = environ; *entry != nullptr; ++entry)
    EXPECT_FALSE(std::string(*entry).starts_with("CHANGED_"));
}

TEST(Environment, ChangesMeanWhatPosixSays) {
  char** const original = environ;
  setenv("CHANGED", "first", 0);
  setenv("CHANGED_TOO", "a=b", 0);
  setenv("CHANGED", "second", 0);
  EXPECT_STREQ(std::getenv("CHANGED"), "first");
  setenv("CHANGED", "", 1);
  EXPECT_STREQ(std::getenv("CHANGED"), "");

  std::string entry = "CHANGED=1";
  putenv(entry.data());
  entry.back() = '2';
  EXPECT_STREQ(std::getenv("CHANGED"), "2");
  unsetenv("CHANGED");
  EXPECT_EQ(std::getenv("CHANGED"), nullptr);
  EXPECT_STREQ(std::getenv("CHANGED_TOO"), "a=b");

  for (const char* name : {"", "A=B"}) {
    EXPECT_EQ(setenv(name, "1", 1), -1);
    EXPECT_EQ(errno, EINVAL);
    EXPECT_EQ(unsetenv(name), -1);
  }

  char** const unchanged = environ;
  setenv("CHANGED_TOO", "a=b", 1);
  unsetenv("CHANGED");
  EXPECT_EQ(environ, unchanged);

  clearenv();
  EXPECT_EQ(std::getenv("CHANGED_TOO"), nullptr);
  for (char** old = original; *old != nullptr; ++old) putenv(*old);
}

}  // namespace
}  // namespace cvocl::test
