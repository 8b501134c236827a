#include "io/interrupt.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

namespace cvocl {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM};
std::array<struct sigaction, kSignals.size()> previous_actions;
bool requested = false;

// ThreadSanitizer may run a handler inside its own runtime, which then hangs if the handler calls it again.
// So would std::atomic's functions.
#if __has_cpp_attribute(clang::disable_sanitizer_instrumentation)
#define CVOCL_SIGNAL_HANDLER [[clang::disable_sanitizer_instrumentation]]
#else
#define CVOCL_SIGNAL_HANDLER
#endif

CVOCL_SIGNAL_HANDLER void exit_now(int) {
  std::_Exit(130);
}

CVOCL_SIGNAL_HANDLER void request_stop(int signal) {
  if (__atomic_exchange_n(&requested, true, __ATOMIC_SEQ_CST)) exit_now(signal);
}

}  // namespace

InterruptScope::InterruptScope(Mode mode) {
  struct sigaction action {};
  action.sa_handler = mode == Mode::finish ? request_stop : exit_now;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &previous_actions[i]);
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_actions[i], nullptr);
  std::atomic_ref(requested).store(false);
}

bool interrupt_requested() {
  return std::atomic_ref(requested);
}

}  // namespace cvocl
