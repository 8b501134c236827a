#pragma once

// Runs real programs, with no shell in between.

#include <sys/types.h>

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "support/scratch.hpp"

namespace cvocl::test {

struct Launch {
  /// Added to this process's environment.
  std::map<std::string, std::string> environment;
  /// The working folder; by default the repository's root.
  std::string folder;
  /// The bytes on stdin.
  std::string input;
};

struct Outcome {
  /// As a shell gives it: 128 plus the number for a signal.
  int status = 0;
  std::string out;
  std::string err;
};

/// For failure messages: `EXPECT_EQ(outcome.status, 0) << outcome`.
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A running program. One that has not been waited for is killed.
class Process {
 public:
  /// The first word is the program, looked up in PATH.
  explicit Process(const std::vector<std::string>& command, const Launch& launch = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void send(int signal) const;
  Outcome wait();

 private:
  Scratch streams_;
  pid_t id_ = 0;
};

/// The cvocl that was built beside the test program.
std::string cvocl_path();

Outcome run_cvocl(std::vector<std::string> arguments, const Launch& launch = {});

}  // namespace cvocl::test
