#pragma once

// The tuned kernels for many images at once. Images of any size share a launch if they share its program.

#include "ocl/trip.hpp"
#include "plan/buffers.hpp"
#include "plan/description.hpp"
#include "runtime/ports.hpp"

namespace cvocl {

/// All that a graph needs to join batches. It holds nothing of a device.
class BatchPlan {
 public:
  /// Null for a graph with a kernel that launches itself. Throws DeviceError as make_plan does.
  static std::shared_ptr<const BatchPlan> make(SharedGraph graph, const Target& target,
                                               const PlanOptions& options, ocl::ProgramTrials& trials);

  [[nodiscard]] const Graph& graph() const { return *graph_; }
  [[nodiscard]] const SharedGraph& shared_graph() const { return graph_; }
  /// What one image takes on the device, with its inputs.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  friend class BatchFilters;

  struct PreparedPass {
    ocl::SharedProgramText program;
    cv::Size group;
    cv::Size groups;
    std::vector<unsigned char> description;
    /// The places in it that get a buffer's offset, with that buffer, and those to which the tables' is
    /// added.
    std::vector<std::pair<std::size_t, std::size_t>> buffers;
    std::vector<std::size_t> tables;
    /// See prepared_inputs.
    std::vector<int> inputs;
  };

  void add_pass(const Plan& plan, const Pass& pass, ocl::SharedProgramText program);

  SharedGraph graph_;
  BufferPlan buffers_;
  std::vector<bool> is_zeroed_;
  std::vector<int> outputs_;
  std::vector<PreparedPass> passes_;
  std::vector<unsigned char> tables_;
  std::size_t bytes_ = 0;
  /// See UNPACK_HEAD in kernels/lib/batch.cl.
  bool needs_own_grid_ = false;
};

/// Adds filters to a trip. Images lie in rows of row_pitch().
class BatchFilters {
 public:
  struct Item {
    /// It must outlive the trip.
    const BatchPlan* plan = nullptr;
    /// One for each of the graph's.
    std::vector<ocl::Offset> inputs;
    FrameTime time;
  };

  BatchFilters(ocl::Trip& trip, std::vector<Item> items);

  [[nodiscard]] ocl::Offset output(std::size_t item, std::size_t port) const;
  /// Once the trip has run.
  [[nodiscard]] Tallies tallies(std::size_t item) const;

 private:
  void place_buffers();
  void launch_pass(std::size_t index, const std::map<const BatchPlan*, ocl::Offset>& tables);

  ocl::Trip& trip_;
  std::vector<Item> items_;
  /// For each item: the offset of each of its buffers, and its measurements in the graph's order.
  std::vector<std::vector<ocl::Offset>> buffers_;
  std::vector<std::vector<ocl::Trip::Ticket>> measurements_;
};

}  // namespace cvocl
