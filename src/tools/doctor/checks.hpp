#pragma once

// What doctor tries on a device. Choosing needs no driver.

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "graph/chain.hpp"
#include "plan/plan.hpp"

namespace cvocl::ocl {
class Device;
}

namespace cvocl::tools {

struct CheckResult {
  /// A refusal is the chain's fault, and not the device's.
  enum class Status { right, wrong_pixels, failed, crashed, hung, skipped, refused };

  Status status = Status::skipped;
  /// The difference, the error, or how the driver ended.
  std::string detail;
};

std::string_view to_string(CheckResult::Status status);

/// A chain, or something else that runs on a device.
struct Subject {
  std::string name;
  /// For what is no chain. The thread is bound to the device.
  std::function<CheckResult(ocl::Device&, const PlanOptions&)> own_check;
  /// Fused steps are further programs, so a filter's example is fused on one type only.
  bool always_fused = true;
};

/// Every example of every filter, chains for what they leave out, video's conversions, the JPEG codec, and
/// known faults of drivers. The files that `lut` and `undistort` need are written to `folder`.
std::vector<Subject> every_subject(const std::filesystem::path& folder);

struct Check {
  enum class Form { single, later_frame, batch };

  std::size_t subject = 0;
  /// Of the test picture.
  Shape shape;
  Form form = Form::single;
  bool fused = true;
  /// The files of `kernels/` that a chain runs, besides the library.
  std::set<std::string> kernels;
};

std::string_view to_string(Check::Form form);

/// Each chain on three types of pixel, which have every depth between them, and on any other that reaches a
/// further kernel on this target; then each kernel once in a batch. Each subject has a check, and those on
/// 8-bit RGB come first, in their order. It may start threads.
std::vector<Check> choose_checks(const std::vector<Subject>& subjects, const Target& target);

/// Compares the tuned backend with the CPU, and a batch with single images. The thread must be bound to
/// `device`.
CheckResult run_check(const Subject& subject, const Check& check, ocl::Device& device, const Tuning& tuning);

}  // namespace cvocl::tools
