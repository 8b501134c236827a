#include "ocl/compiler_noise.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <functional>
#include <string>
#include <thread>

namespace cvocl::test {
namespace {

void complain(std::string_view text) {
  EXPECT_EQ(write(STDERR_FILENO, text.data(), text.size()), std::ssize(text));
}

std::string stderr_of(const std::function<void()>& work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

TEST(CompilerNoise, OnlyCountsAreDropped) {
  const std::string others = "3 files generated.\nan error generated.\n1 error generated. Or two\n\n";
  const auto work = [&] {
    const auto quiet = ocl::drop_compiler_counts();
    for (const char* piece : {"1", " error", " generated", ".\n"}) complain(piece);
    complain(others + "12 warnings generated.\nloading: 1 warning and 20 errors generated.\nunfinished");
  };
  EXPECT_EQ(stderr_of(work), others + "loading: unfinished");
}

TEST(CompilerNoise, AnotherThreadLosesNothingWhileBuildsComeAndGo) {
  std::string expected;
  const auto work = [&] {
    const auto outer = ocl::drop_compiler_counts();
    std::thread host([&] {
      for (int i = 0; i < 2000; ++i) {
        const std::string line = "line " + std::to_string(i) + "\n";
        complain(line);
        expected += line;
      }
    });
    for (int i = 0; i < 100; ++i) {
      const auto inner = ocl::drop_compiler_counts();
      complain("1 error generated.\n");
    }
    host.join();
  };
  const std::string written = stderr_of(work);
  EXPECT_TRUE(written == expected);
}

TEST(CompilerNoise, StderrComesBack) {
  const auto work = [] {
    ocl::drop_compiler_counts().reset();
    complain("1 error generated.\n");
  };
  EXPECT_EQ(stderr_of(work), "1 error generated.\n");
}

TEST(CompilerNoise, AStderrThatTheProgramChoseMeanwhileStays) {
  const int first = dup(STDERR_FILENO);
  auto quiet = ocl::drop_compiler_counts();
  const auto work = [&] {
    quiet.reset();
    complain("to the new place\n");
  };
  EXPECT_EQ(stderr_of(work), "to the new place\n");
  dup2(first, STDERR_FILENO);
  close(first);
}

}  // namespace
}  // namespace cvocl::test
