// An OpenCL driver that misbehaves as it loads, in the way that FAKE_DRIVER names, and offers no platform.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

/// Changes the environment in each way, and says whether a thread that was reading it could have noticed.
void change_environment() {
  static std::string entry = "FAKE_PUT=1";
  const std::array<int (*)(), 5> changes{
      [] { return setenv("FAKE_SET", "1", 1); }, [] { return putenv(entry.data()); },
      [] { return setenv("FAKE_SET", "2", 1); }, [] { return unsetenv("FAKE_SET"); },
      [] { return unsetenv("FAKE_PUT"); }};
  bool undisturbed = true;
  for (const auto change : changes) {
    char** const table = environ;
    std::vector<char*> before;
    for (char** slot = table; before.empty() || before.back() != nullptr; ++slot) before.push_back(*slot);
    undisturbed = undisturbed && change() == 0 && std::equal(before.begin(), before.end(), table);
  }
  std::ofstream(std::getenv("FAKE_REPORT")) << (undisturbed ? "undisturbed" : "disturbed");
}

[[gnu::constructor]] void misbehave() {
  const char* variable = std::getenv("FAKE_DRIVER");
  const std::string_view fault = variable != nullptr ? variable : "";
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "hang") pause();
  if (fault == "environment") change_environment();
  std::puts("chatter from a driver");
  std::fflush(stdout);
}

}  // namespace
