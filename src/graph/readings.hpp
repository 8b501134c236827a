#pragma once

// One frame's numbers.

#include <set>
#include <vector>

#include "graph/graph.hpp"

namespace cvocl {

/// For each node of a graph, one for each of its measurements.
using Tallies = std::vector<std::vector<Tally>>;

struct Cell {
  Column column;
  Number number;
};

/// One row of the table.
struct Row {
  /// Those of `each` that the numbers depend on.
  Fields keys;
  /// A name that comes again gets _2, _3 and so on.
  std::vector<Cell> cells;
  /// False for one that only tells the columns, where nothing is kept.
  bool is_kept = true;
  /// Whether it is of the image that `project` gives.
  bool is_projected = false;
};

class Readings {
 public:
  Readings() = default;
  /// `graph` must outlive it.
  Readings(const Graph& graph, const Tallies& tallies);

  /// Keeps no row with the numbers of this node of the graph.
  void disregard(const Node& node) { disregarded_.insert(node.origin); }

  /// Conditions on objects choose among rows, and pass every image.
  [[nodiscard]] bool pass(const Conditions& conditions) const;
  [[nodiscard]] std::vector<Row> rows() const;

 private:
  struct Measured {
    std::vector<Cell> of_image;
    /// The columns of the objects, with no numbers, and then each object's.
    std::vector<std::vector<Cell>> of_objects;
  };

  void add_rows(const Wiring::Row& columns, std::vector<Row>& rows) const;

  const Graph* graph_ = nullptr;
  /// By the wiring's node.
  std::map<int, Measured> measured_;
  std::set<int> disregarded_;
};

/// Throws UsageError for a `keep` of a column that these images lack, or that is no number. The graph must
/// still have all its nodes.
void check_conditions(const Graph& graph);

}  // namespace cvocl
