#pragma once

#include <map>

#include "runtime/row_window.hpp"
#include "runtime/sections.hpp"

namespace cvocl {

using Windows = std::map<Value, RowWindow>;

/// Where and how a graph's sections run.
struct Site {
  /// Null for the cpu backend.
  ocl::Device* device = nullptr;
  PlanOptions options;
  MemoryLimits limits;
};

/// One section's way down its images, a piece at a time. The graph and the site must outlive it.
class SectionRun {
 public:
  struct Input {
    Value value = 0;
    bool is_whole = false;
  };
  struct Piece {
    /// The rows that it reads of the inputs that are not whole, and those that it makes.
    cv::Range in;
    cv::Range out;
    /// The first row that it or any later piece reads.
    int first_needed = 0;
  };

  /// `executor` is the section's from an earlier frame, or else is made when it is needed.
  SectionRun(const Graph& graph, const Section& section, const Site& site,
             std::shared_ptr<Executor> executor = nullptr);

  [[nodiscard]] const Section& section() const { return section_; }
  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Value>& outputs() const { return outputs_; }
  [[nodiscard]] bool maps_memory() const;
  /// Those that are left.
  [[nodiscard]] std::span<const Piece> pieces() const { return std::span(pieces_).subspan(next_); }
  [[nodiscard]] cv::Range rows_read(const Input& input, const Piece& piece) const;
  /// The only columns of its input that it reads.
  [[nodiscard]] cv::Range columns_read(const Input& input) const;

  /// Drops the pieces that make none of these rows, unless it measures.
  void keep_only(cv::Range rows);
  [[nodiscard]] bool can_run(const Windows& windows) const;
  /// Runs the next piece. `first_needed` tells which rows of an output its readers still need.
  void run(Windows& windows, const std::function<int(Value)>& first_needed, FrameTime time, Tallies& tallies);
  std::shared_ptr<Executor> take_executor() { return std::move(executor_); }

 private:
  void cut_strips();
  void cut_bands();
  void add_tallies(Tallies& totals);

  const Graph& graph_;
  Section section_;
  const Site& site_;
  /// Of the section, or of one strip.
  SharedGraph part_;
  std::vector<Input> inputs_;
  std::vector<Value> outputs_;
  std::vector<Piece> pieces_;
  std::size_t next_ = 0;
  std::shared_ptr<Executor> executor_;
  Ports ports_;
  /// For the strips with their margins.
  std::vector<cv::Mat> strips_;
};

}  // namespace cvocl
