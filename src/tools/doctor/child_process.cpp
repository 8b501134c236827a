#include "tools/doctor/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace cvocl::tools {
namespace {

using End = Isolated::End;

/// The child's last line, so that a driver which calls exit(0) does not pass for success. An
/// exception's message follows on the same line.
constexpr std::string_view kFarewell = "\x04";

[[noreturn]] void be_child(const std::function<void(const Send&)>& work, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const Send send = [pipe](const std::string& line) { dprintf(pipe, "%s\n", line.c_str()); };
  try {
    work(send);
  } catch (const std::exception& error) {
    std::string message = error.what();
    std::ranges::replace(message, '\n', ' ');
    send(std::string(kFarewell) + message);
    _exit(1);
  }
  send(std::string(kFarewell));
  _exit(0);
}

/// Says how only for a child that threw.
Isolated listen(int pipe, const Send& receive, double patience_seconds) {
  std::string pending;
  std::array<char, 4096> chunk{};
  for (pollfd watch{pipe, POLLIN, 0};;) {
    const int ready = poll(&watch, 1, static_cast<int>(std::min(patience_seconds * 1000, 2e9)));
    if (ready == 0) return {End::hung};
    if (ready < 0) continue;
    const ssize_t count = read(pipe, chunk.data(), chunk.size());
    if (count <= 0) return {End::crashed};
    pending.append(chunk.data(), count);
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1)) {
      const std::string line = pending.substr(0, end);
      if (line == kFarewell) return {};
      if (line.starts_with(kFarewell))
        return {End::crashed, fmt::format("failed ({})", line.substr(kFarewell.size()))};
      receive(line);
    }
  }
}

/// A process that is stuck inside a kernel driver does not die even when killed, so this gives up in time.
int reap(pid_t child) {
  int status = 0;
  for (int tries = 0; tries < 1000 && waitpid(child, &status, WNOHANG) == 0; ++tries) usleep(2000);
  return status;
}

}  // namespace

Isolated run_isolated(const std::function<void(const Send&)>& work, const Send& receive,
                      double patience_seconds) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) be_child(work, ends[1]);
  close(ends[1]);
  const auto [end, how] = listen(ends[0], receive, patience_seconds);
  close(ends[0]);
  if (end == End::hung) kill(child, SIGKILL);
  const int status = reap(child);
  if (end == End::finished || !how.empty()) return {end, how};
  if (end == End::hung) return {end, fmt::format("hung: it gave no answer for {:g} s", patience_seconds)};
  return {end, WIFSIGNALED(status) ? fmt::format("crashed ({})", strsignal(WTERMSIG(status)))
                                   : fmt::format("crashed (exit status {})", WEXITSTATUS(status))};
}

}  // namespace cvocl::tools
