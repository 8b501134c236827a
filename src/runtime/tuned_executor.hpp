#pragma once

#include <variant>

#include "ocl/launch.hpp"
#include "ocl/rows.hpp"
#include "plan/buffers.hpp"
#include "runtime/executor.hpp"

namespace cvocl {

struct Parameter;

/// Plans the stages, compiles each pass and binds its arguments, so that a run only queues the launches.
/// Any thread may take it over or destroy it, if it runs on the queue that it was made under.
class TunedExecutor final : public Executor {
 public:
  TunedExecutor(std::span<const Stage> stages, ocl::Device& device, const PlanOptions& options);
  /// Waits for the queue, since the buffers go back to a pool that other queues draw from.
  ~TunedExecutor() override;
  TunedExecutor(const TunedExecutor&) = delete;
  TunedExecutor& operator=(const TunedExecutor&) = delete;

  void upload(const cv::Mat& input) override;
  void compute(const Placement& placement) override;
  void finish() override;
  void download(cv::Mat& output) override;
  std::vector<RanOn> observe() override;

  // For images that are on the device already. The kernels use their buffers where the rows lie as the plan
  // wants them, and otherwise the device copies them. Neither call waits.

  /// In place of upload(), for the next computation.
  void read_from(const cv::UMat& input);
  /// In place of compute() and download(). `output` has the result's shape, and may overlap the input.
  void compute_into(const cv::UMat& output, const Placement& placement);

  /// The device memory that it holds now.
  [[nodiscard]] std::size_t bytes() const;

 private:
  /// A launch's argument that is the plan's input or output.
  struct Port {
    std::size_t launch;
    cl_uint index;
    int image;
  };

  const cv::UMat& buffer(std::size_t index);
  const cv::UMat& own_buffer(int image) { return buffer(buffer_plan_.of_image[image]); }
  ocl::Rows own_rows(int image);
  [[nodiscard]] bool can_stand_for(int image, const cv::UMat& other) const;
  void add_image(ocl::Launch& launch, std::optional<int> image);
  void add_parameter(ocl::Launch& launch, const Parameter& parameter);
  std::variant<ocl::Launch, Enqueue> prepare(const Pass& pass, ocl::Device& device);
  void enqueue(cl_mem output, const Placement& placement);

  Plan plan_;
  BufferPlan buffer_plan_;
  std::size_t stage_count_;
  ocl::Shared<cl_command_queue> queue_;
  ocl::RowCopier copier_;
  /// Allocated on first use, since others may stand for those of the input and the output.
  std::vector<cv::UMat> buffers_;
  std::vector<cv::UMat> tables_;
  cv::UMat staging_;
  std::vector<std::variant<ocl::Launch, Enqueue>> launches_;
  std::vector<Port> ports_;
  /// What stands for the input, if anything does.
  cl_mem lent_input_ = nullptr;
};

}  // namespace cvocl
