#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/difference.hpp"
#include "tools/frame_run.hpp"

namespace cvocl::tools {

/// How the tuned backend's pixels and numbers stand to the CPU's.
struct Parity {
  /// Each node alone, on the CPU's inputs for it, since a threshold would magnify an earlier node's
  /// permitted difference. None for a measure, and for a node that has no CPU call.
  std::vector<std::optional<Difference>> nodes;
  /// A sentence for each column that is off.
  std::vector<std::string> wrong_columns;
  /// False if the graph as a whole gives other pixels or numbers than its nodes do one after another.
  bool fusion_is_exact = true;

  [[nodiscard]] bool holds() const;
};

/// A sentence for each way in which it does not hold.
std::vector<std::string> faults_of(const Graph& graph, const Parity& parity);

/// In the terms of Column::tolerance. Infinite for texts that differ, and for a NaN facing a number.
double gap_between(const Number& actual, const Number& expected);

/// Whether two runs of a graph gave the same pixels, and numbers within their tolerances.
bool same_results(const Graph& graph, const Ports& one, const Ports& other);

/// `tuned` are the ports of the whole graph's run under `options`. This thread must be bound to `device`.
/// `cpu` saves a slow run where the caller has those of the CPU's already.
Parity check_parity(const SharedGraph& graph, const Ports& tuned, ocl::Device& device,
                    const PlanOptions& options, const Ports* cpu = nullptr);

}  // namespace cvocl::tools
