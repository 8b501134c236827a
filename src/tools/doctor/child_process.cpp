#include "tools/doctor/child_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>
#include <vector>

namespace cvocl::tools {
namespace {

using End = Isolated::End;

/// The child's last line, so that a driver which calls exit(0) does not pass for success. An
/// exception's message follows on the same line.
constexpr std::string_view kFarewell = "\x04";

[[noreturn]] void be_child(const std::function<void(const Ask&)>& work, int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const auto tell = [socket](const std::string& line) { dprintf(socket, "%s\n", line.c_str()); };
  try {
    work([&](const std::string& line) {
      tell(line);
      std::size_t answer = 0;
      if (TEMP_FAILURE_RETRY(recv(socket, &answer, sizeof answer, MSG_WAITALL)) <= 0) _exit(1);
      return answer;
    });
  } catch (const std::exception& error) {
    std::string message = error.what();
    std::ranges::replace(message, '\n', ' ');
    tell(std::string(kFarewell) + message);
    _exit(1);
  }
  tell(std::string(kFarewell));
  _exit(0);
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Child {
 public:
  Child(const Crew& crew, int place) : crew_(crew), place_(place), heard_(steady_seconds()) {
    std::array<int, 2> ends{};
    process_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (process_ == 0) be_child(crew.work, ends[1]);
    close(ends[1]);
    socket_ = ends[0];
  }
  ~Child() { close(socket_); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] double seconds_left() const { return heard_ + crew_.patience_seconds - steady_seconds(); }

  /// Answers a line once it is whole, or tells how the child has ended.
  std::optional<Isolated> listen() {
    std::array<char, 4096> chunk{};
    const ssize_t count = read(socket_, chunk.data(), chunk.size());
    if (count <= 0) {
      const int status = reap();
      return Isolated{End::crashed, WIFSIGNALED(status)
                                        ? fmt::format("crashed ({})", strsignal(WTERMSIG(status)))
                                        : fmt::format("crashed (exit status {})", WEXITSTATUS(status))};
    }
    heard_ = steady_seconds();
    line_.append(chunk.data(), count);
    if (!line_.ends_with('\n')) return std::nullopt;
    line_.pop_back();
    if (line_.starts_with(kFarewell)) {
      reap();
      if (line_ == kFarewell) return Isolated();
      return Isolated{End::crashed, fmt::format("failed ({})", line_.substr(kFarewell.size()))};
    }
    const std::size_t answer = crew_.answer(place_, line_);
    send(socket_, &answer, sizeof answer, MSG_NOSIGNAL);
    line_.clear();
    return std::nullopt;
  }

  Isolated give_up() {
    kill(process_, SIGKILL);
    reap();
    return {End::hung, fmt::format("hung: it gave no answer for {:g} s", crew_.patience_seconds)};
  }

 private:
  /// A process that is stuck inside a kernel driver does not die even when killed, so this gives up in time.
  int reap() const {  // NOLINT(modernize-use-nodiscard)
    int status = 0;
    for (int tries = 0; tries < 1000 && waitpid(process_, &status, WNOHANG) == 0; ++tries) usleep(2000);
    return status;
  }

  const Crew& crew_;
  int place_;
  double heard_;
  pid_t process_ = -1;
  int socket_ = -1;
  std::string line_;
};

}  // namespace

void run_side_by_side(const Crew& crew) {
  std::vector<std::optional<Child>> children(crew.places);
  for (int place = 0; place < crew.places; ++place) children[place].emplace(crew, place);
  while (std::ranges::any_of(children, [](const auto& child) { return child.has_value(); })) {
    std::vector<pollfd> watched;
    double seconds = 1e6;
    for (const std::optional<Child>& child : children) {
      watched.push_back({child ? child->socket() : -1, POLLIN, 0});
      if (child) seconds = std::clamp(child->seconds_left(), 0.0, seconds);
    }
    if (poll(watched.data(), watched.size(), static_cast<int>(seconds * 1000) + 1) < 0) continue;
    for (int place = 0; place < crew.places; ++place) {
      std::optional<Child>& child = children[place];
      const bool has_spoken = watched[place].revents != 0;
      if (!child || (!has_spoken && child->seconds_left() > 0)) continue;
      const std::optional<Isolated> outcome = has_spoken ? child->listen() : child->give_up();
      if (!outcome) continue;
      child.reset();
      if (crew.ended(place, *outcome)) child.emplace(crew, place);
    }
  }
}

Isolated run_isolated(const std::function<void(const Send&)>& work, const Send& receive,
                      double patience_seconds) {
  Isolated result;
  run_side_by_side({.patience_seconds = patience_seconds,
                    .work = [&](const Ask& ask) { work(ask); },
                    .answer =
                        [&](int /*place*/, const std::string& line) {
                          receive(line);
                          return std::size_t{0};
                        },
                    .ended =
                        [&](int /*place*/, const Isolated& outcome) {
                          result = outcome;
                          return false;
                        }});
  return result;
}

}  // namespace cvocl::tools
