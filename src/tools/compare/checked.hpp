#pragma once

// How each output and column of `tuned` stands to the reference's, at the end of the whole chain.

#include <optional>
#include <string>
#include <vector>

#include "core/difference.hpp"
#include "runtime/ports.hpp"
#include "tools/json.hpp"

namespace cvocl::tools {

struct CheckedOutput {
  /// Into the wiring's.
  int index = 0;
  /// See output_label().
  std::string name;
  Shape shape;
  std::size_t frames = 0;
  /// The largest of any frame, and the share of all the frames' pixels. None without a reference.
  std::optional<Difference> difference;
  /// Of the frame that differs most.
  cv::Mat tuned;
  cv::Mat reference;
};

struct CheckedColumn {
  /// As in the table.
  std::string name;
  Fields keys;
  bool is_projected = false;
  double tolerance = 0;
  std::size_t values = 0;
  /// The last of the pairs that lie furthest apart, and how far in the terms of Column::tolerance.
  Number tuned;
  std::optional<Number> reference;
  double gap = 0;
};

struct Checked {
  /// Pages or frames.
  std::size_t frames = 0;
  std::vector<CheckedOutput> outputs;
  std::vector<CheckedColumn> columns;

  /// Takes two runs whose outputs are on the host, and shares their pixels. What `keep` passes over counts
  /// too.
  void add(const Graph& graph, const Ports& tuned, const Ports* reference);
  [[nodiscard]] bool has_identical_pixels() const;
};

/// The first is the head.
using TextRows = std::vector<std::vector<std::string>>;

/// One of the outputs and one of the columns. None where a chain gives just one image.
std::vector<TextRows> tables_of(const Checked& checked);

Json json_of(const Checked& checked);

}  // namespace cvocl::tools
