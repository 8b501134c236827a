#pragma once

#include <exception>

namespace cvocl {

/// The user asked the job to stop.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// Handles Ctrl-C and SIGTERM while it lives.
class InterruptScope {
 public:
  enum class Mode {
    /// The first signal only sets the flag below; a second one ends the process with status 130.
    finish,
    /// The first one ends it.
    exit,
  };

  explicit InterruptScope(Mode mode = Mode::finish);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
};

bool interrupt_requested();

inline void throw_if_interrupted() {
  if (interrupt_requested()) throw Interrupted();
}

}  // namespace cvocl
