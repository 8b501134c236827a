#pragma once

// Images that are too large to run in one piece.

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/chain.hpp"
#include "runtime/executor.hpp"

namespace cvocl {

struct MemoryLimits {
  /// On the device: all buffers together, and any one.
  std::size_t total = std::numeric_limits<std::size_t>::max();
  std::size_t allocation = std::numeric_limits<std::size_t>::max();
  /// Above this many bytes an image runs in strips wherever it can, on every backend, so that no intermediate
  /// image takes host memory.
  std::size_t large_image = std::size_t{256} << 20;
};

struct MemoryNeed {
  std::size_t total = 0;
  std::size_t allocation = 0;
};

/// The device memory that an executor for `stages` takes: exact for tuned, an estimate for umat.
MemoryNeed device_memory_need(Backend backend, std::span<const Stage> stages, const Target& target,
                              const PlanOptions& options);

/// Neighbouring stages that run together.
struct Section {
  int first_stage = 0;
  int stage_count = 0;
  Backend backend = Backend::cpu;
  /// The height of every strip, margins included. That of the image, if it runs whole.
  int strip_height = 0;
  /// The rows at a cut that are computed from too few neighbours, and dropped.
  int margin = 0;
};

/// Cuts a chain into sections that fit. A stage that can neither fit nor be cut moves to the CPU; one that
/// needs a device is then a DeviceError. Needs no device.
std::vector<Section> plan_sections(const ParsedChain& chain, const Shape& input, Backend backend,
                                   const Target& target, const PlanOptions& options,
                                   const MemoryLimits& limits);

/// How a frame was computed.
struct Execution {
  std::vector<RanOn> stages;
  /// The most that any section took.
  int strips = 1;
  /// What the user should hear, such as a move to the CPU.
  std::vector<std::string> notes;
};

/// Runs a chain on images of one shape and of any size. The rules of Executor hold.
class StripExecutor {
 public:
  /// Told how many rows at the top of the input are no longer needed.
  using RowsDone = std::function<void(int rows)>;

  StripExecutor(ParsedChain chain, const Shape& input, Backend backend, ocl::Device* device,
                PlanOptions options = {}, const MemoryLimits& limits = {});

  /// Whether the whole input goes to the device before any result comes back, so that the two may share
  /// memory.
  [[nodiscard]] bool can_run_in_place() const {
    return sections_.size() == 1 && sections_.front().backend != Backend::cpu &&
           sections_.front().strip_height == stages_.front().input.height;
  }

  /// `output` is allocated unless it has the right shape.
  const Execution& run(const cv::Mat& input, cv::Mat& output, FrameTime time = {},
                       const RowsDone& rows_done = {});

 private:
  void run_section(const Section& section, const cv::Mat& input, cv::Mat& output, FrameTime time,
                   const RowsDone& rows_done);

  ParsedChain chain_;
  std::vector<Stage> stages_;
  ocl::Device* device_;
  PlanOptions options_;
  std::vector<Section> sections_;
  /// Of the section that runs. It is kept between frames only if there is one section, to stay in the limits.
  std::unique_ptr<Executor> executor_;
  Execution execution_;
  bool observed_ = false;
};

}  // namespace cvocl
