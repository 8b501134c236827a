#include "io/interrupt.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

namespace cvocl {
namespace {

constexpr std::array kSignals{SIGINT, SIGTERM};
std::array<struct sigaction, kSignals.size()> previous_actions;
std::atomic<bool> requested = false;

void exit_now(int) {
  std::_Exit(130);
}

void request_stop(int signal) {
  if (requested.exchange(true)) exit_now(signal);
}

}  // namespace

InterruptScope::InterruptScope(Mode mode) {
  struct sigaction action {};
  action.sa_handler = mode == Mode::finish ? request_stop : exit_now;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &previous_actions[i]);
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_actions[i], nullptr);
  requested = false;
}

bool interrupt_requested() {
  return requested;
}

}  // namespace cvocl
