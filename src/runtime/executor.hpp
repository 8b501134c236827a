#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/stage.hpp"
#include "plan/plan.hpp"

namespace cvocl {

namespace ocl {
class Device;
}

enum class Backend { cpu, umat, tuned };
std::string_view to_string(Backend backend);

enum class RanOn { cpu, device };
std::string_view to_string(RanOn place);

/// Where the uploaded image stands in a larger whole, for stages that depend on position or time.
struct Placement {
  FrameTime time;
  /// For a strip: the row of the whole image where it starts, and the whole image's height.
  int first_row = 0;
  std::optional<int> whole_height;
};

/// Runs bound stages on one backend, for images of one shape, and keeps its buffers between runs.
/// It belongs to one thread; for `umat` and `tuned`, that thread's ocl::Binding must outlive it.
/// Failures of the device are thrown as DeviceError.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Returns once the pixels are on the device. The cpu backend copies nothing and refers to `input`.
  virtual void upload(const cv::Mat& input) = 0;
  /// Queues the work and may return before it is done. It leaves the input intact, so it can be repeated.
  virtual void compute(const Placement& placement) = 0;
  /// Waits for queued work.
  virtual void finish() = 0;
  /// Waits for the result and writes it into `output`, which is allocated unless it has the right shape.
  virtual void download(cv::Mat& output) = 0;
  /// Computes the uploaded image, untimed, and reports where each stage was seen to run.
  virtual std::vector<RanOn> observe() = 0;

  virtual void run(const cv::Mat& input, cv::Mat& output, const Placement& placement = {}) {
    upload(input);
    compute(placement);
    download(output);
  }
};

/// `device` may be null for the cpu backend. Throws DeviceError if the backend cannot run a stage.
std::unique_ptr<Executor> make_executor(Backend backend, std::vector<Stage> stages, ocl::Device* device,
                                        const PlanOptions& options = {});

}  // namespace cvocl
