#include "ocl/compiler_noise.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>

namespace cvocl::ocl {
namespace {

/// What stderr was, while it is a pipe.
std::atomic<int> real_stderr = -1;

/// What stands before a count such as "2 warnings and 1 error generated.", which may follow an unfinished
/// line. Any other line is left whole.
std::string_view without_count(std::string_view line) {
  std::string_view rest = line;
  const auto drop = [&](std::string_view end) {
    const bool is_there = rest.ends_with(end);
    if (is_there) rest.remove_suffix(end.size());
    return is_there;
  };
  if (!drop(" generated.\n")) return line;
  do {
    drop("s");
    if (!drop(" error") && !drop(" warning")) return line;
    const std::size_t number = rest.find_last_not_of("0123456789") + 1;
    if (number == rest.size()) return line;
    rest = rest.substr(0, number);
  } while (drop(" and "));
  return rest;
}

void write_whole(int to, std::string_view text) {
  while (!text.empty()) {
    pollfd room{.fd = to, .events = POLLOUT};
    poll(&room, 1, -1);
    const ssize_t written = write(to, text.data(), text.size());
    if (written < 0 && errno != EAGAIN) return;
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

/// Until the pipe has no writer left. It closes both descriptors.
void pass_on_lines(int from, int to) {
  // The program's signals are for its own threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::string unfinished;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0; (count = read(from, chunk.data(), chunk.size())) > 0;) {
    for (const char letter : std::string_view(chunk.data(), count)) {
      unfinished += letter;
      if (letter != '\n' && letter != '\r') continue;
      write_whole(to, without_count(unfinished));
      unfinished.clear();
    }
  }
  write_whole(to, unfinished);
  close(from);
  close(to);
}

ino_t inode_of_stderr() {
  struct stat found {};
  fstat(STDERR_FILENO, &found);
  return found.st_ino;
}

/// With no stderr, or no descriptor or thread to spare, it changes nothing.
class StderrDetour {
 public:
  StderrDetour() {
    const int real = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (real < 0) return;
    std::array ends{-1, -1};
    try {
      if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
      std::packaged_task<void()> reader([=] { pass_on_lines(ends[0], real); });
      drained_ = reader.get_future();
      std::thread(std::move(reader)).detach();
    } catch (const std::system_error&) {
      for (const int descriptor : {real, ends[0], ends[1]}) close(descriptor);
      return;
    }
    writer_ = ends[1];
    real_stderr = real;
    dup2(writer_, STDERR_FILENO);
    pipe_ = inode_of_stderr();
  }

  ~StderrDetour() {
    if (writer_ < 0) return;
    // The program may have pointed it elsewhere since.
    if (inode_of_stderr() == pipe_) dup2(real_stderr, STDERR_FILENO);
    real_stderr = -1;
    close(writer_);
    // A child that was started meanwhile keeps the pipe open, and the reader goes on serving it.
    drained_.wait_for(std::chrono::seconds(1));
  }

  StderrDetour(const StderrDetour&) = delete;
  StderrDetour& operator=(const StderrDetour&) = delete;

 private:
  int writer_ = -1;
  ino_t pipe_ = 0;
  std::future<void> drained_;
};

}  // namespace

std::shared_ptr<void> drop_compiler_counts() {
  static std::mutex mutex;
  static int holders = 0;
  static StderrDetour* detour = nullptr;
  const std::scoped_lock lock(mutex);
  if (holders == 0) detour = new StderrDetour;
  ++holders;
  return {nullptr, [](void*) {
            const std::scoped_lock last_lock(mutex);
            if (--holders == 0) delete detour;
          }};
}

void give_back_stderr() noexcept {
  const int real = real_stderr;
  if (real < 0) return;
  // The driver's last words are still on their way. A signal handler cannot wait for the reader itself.
  constexpr int kMilliseconds = 200;
  poll(nullptr, 0, kMilliseconds);
  dup2(real, STDERR_FILENO);
}

}  // namespace cvocl::ocl
