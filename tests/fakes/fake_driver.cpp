// An OpenCL driver that misbehaves as it loads, in the way that FAKE_DRIVER names, and offers no platform.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

[[gnu::constructor]] void misbehave() {
  const char* variable = std::getenv("FAKE_DRIVER");
  const std::string_view fault = variable != nullptr ? variable : "";
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "hang") pause();
  std::puts("chatter from a driver");
  std::fflush(stdout);
}

}  // namespace
