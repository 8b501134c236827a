#pragma once

#include <variant>

#include "ocl/launch.hpp"
#include "ocl/mapping.hpp"
#include "ocl/rows.hpp"
#include "plan/buffers.hpp"
#include "runtime/executor.hpp"

namespace cvocl {

struct Parameter;

/// Plans the graph, compiles each pass and binds its arguments, so that a run only queues the launches.
/// Kernels use the buffer of a port on the device, or the host memory of one that the device can map, where
/// its rows lie as the plan wants them. Any other is copied. Any thread may take it over or destroy it, if it
/// runs on the queue that it was made under.
class TunedExecutor final : public Executor {
 public:
  TunedExecutor(SharedGraph graph, ocl::Device& device, const PlanOptions& options);
  /// Waits for the queue, since the buffers go back to a pool that other queues draw from.
  ~TunedExecutor() override;
  TunedExecutor(const TunedExecutor&) = delete;
  TunedExecutor& operator=(const TunedExecutor&) = delete;

  void run(Ports& ports, FrameTime time, const Region& region) override;
  Reuse rebind(const SharedGraph& graph, const PlanOptions& options) override;
  void upload(std::span<const Port> inputs) override;
  void compute(FrameTime time, const Region& region) override;
  void finish() override;
  void download(std::span<Port> outputs) override;
  Tallies tallies() override;
  std::vector<RanOn> observe() override;
  [[nodiscard]] std::size_t bytes() const override;

  /// How run() starts: as upload(), but a device that maps host memory takes what it can of the ports' in
  /// place of copies. That memory is the device's until download(), which must get the same outputs.
  void hand_over(Ports& ports);
  /// How many of the ports the latest hand_over() has mapped.
  [[nodiscard]] std::size_t mapped_ports() const { return mapped_ports_; }

 private:
  /// A launch's argument that is one of the plan's inputs or outputs.
  struct PortArgument {
    std::size_t launch;
    cl_uint index;
    int image;
  };

  /// A pass's prepared_inputs, and their versions when it last ran.
  struct Preparation {
    std::vector<int> inputs;
    std::vector<std::uint64_t> versions;
  };

  void prepare_passes(const Tuning& tuning);
  void take_inputs(std::span<const Port> inputs, bool may_map);
  bool map(int image, const cv::Mat& host, ocl::Mapping::Access access);
  /// Waits for the work on mapped memory.
  void end_mappings();
  cl_mem own_buffer(std::size_t index);
  ocl::Rows own_rows(int image);
  /// Where the image is in this run.
  ocl::Rows rows_of(int image);
  [[nodiscard]] bool can_stand_for(int image, const cv::UMat& other) const;
  void prepare_output(Port& port, int image) const;
  void add_image(ocl::Launch& launch, std::optional<int> image);
  /// For a table or scratch memory.
  cl_mem memory_of(const Parameter& parameter);
  void add_parameter(ocl::Launch& launch, const Parameter& parameter);
  std::variant<ocl::Launch, Enqueue> prepare(Pass& pass, const Tuning& tuning);

  ocl::Device& device_;
  Plan plan_;
  BufferPlan buffer_plan_;
  ocl::Shared<cl_command_queue> queue_;
  ocl::RowCopier copier_;
  /// Allocated on first use, since ports may stand for those of the inputs and outputs.
  std::vector<cv::UMat> buffers_;
  std::vector<cv::UMat> tables_;
  cv::UMat packed_;
  std::vector<std::variant<ocl::Launch, Enqueue>> launches_;
  std::vector<Preparation> preparations_;
  std::vector<ocl::Program> programs_;
  std::vector<PortArgument> port_arguments_;
  /// The scratch memory that each run starts by clearing, with its size.
  std::map<cl_mem, std::size_t> zeroed_;
  /// For each image: what stands for it, if anything does, and whether a kernel has its buffer for good.
  std::vector<cl_mem> lent_;
  std::vector<bool> bound_for_good_;
  /// By image, from hand_over() to download().
  std::map<int, std::unique_ptr<ocl::Mapping>> mappings_;
  std::size_t mapped_ports_ = 0;
  /// Of the pixels in each input's own buffer.
  std::vector<std::uint64_t> versions_;
  /// Of each input's latest port in host memory.
  std::vector<std::uint64_t> latest_versions_;
};

}  // namespace cvocl
