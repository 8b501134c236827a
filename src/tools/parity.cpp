#include "tools/parity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

std::vector<std::string> wrong_columns(const Node& node, const std::vector<Tally>& actual,
                                       const std::vector<Tally>& expected) {
  std::vector<std::string> faults;
  for (std::size_t k = 0; k < node.stage.measurements.size(); ++k) {
    const Measurement& measurement = node.stage.measurements[k];
    const std::vector<Numbers> ours = measurement.rows(actual[k]);
    const std::vector<Numbers> theirs = measurement.rows(expected[k]);
    if (ours.size() != theirs.size()) {
      faults.push_back(fmt::format("{} finds {} objects, and the CPU {}", place_of(node.link), ours.size(),
                                   theirs.size()));
      continue;
    }
    for (std::size_t c = 0; c < measurement.columns.size(); ++c) {
      const Column& column = measurement.columns[c];
      const auto [one, other] = std::ranges::mismatch(ours, theirs, [&](const Numbers& a, const Numbers& b) {
        return gap_between(a[c], b[c]) <= column.tolerance;
      });
      if (one != ours.end())
        faults.push_back(fmt::format("{} gives {} for {}, and the CPU {}", place_of(node.link),
                                     number_text((*one)[c]), column.name, number_text((*other)[c])));
    }
  }
  return faults;
}

/// A node as a graph whose output is wanted, if it makes one.
SharedGraph alone(const Graph& graph, int index) {
  Graph part = part_of(graph, index, 1);
  const Node& node = graph.nodes[index];
  if (part.outputs.empty() && node.output != node.input) part.outputs.push_back({node.output});
  return std::make_shared<const Graph>(std::move(part));
}

}  // namespace

double gap_between(const Number& actual, const Number& expected) {
  const auto* ours = std::get_if<double>(&actual.value);
  const auto* theirs = std::get_if<double>(&expected.value);
  if (actual.value == expected.value) return 0;
  if (ours == nullptr || theirs == nullptr) return HUGE_VAL;
  if (std::isnan(*ours) && std::isnan(*theirs)) return 0;
  const double gap = std::abs(*ours - *theirs) / std::max(1.0, std::abs(*theirs));
  return std::isnan(gap) ? HUGE_VAL : gap;
}

std::vector<std::string> faults_of(const Graph& graph, const Parity& parity) {
  std::vector<std::string> faults = parity.wrong_columns;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const Difference difference = parity.nodes[i].value_or(Difference());
    if (difference.within_tolerance) continue;
    const std::string stage = fmt::format("stage {} ({})", node.link.step.value_or(i) + 1, node.stage.name);
    faults.push_back(fmt::format("{} is off by up to {:.3g} levels, and may be off by {:.3g}",
                                 with_keys(stage, node.link.keys), difference.max_levels,
                                 node.stage.tolerance.levels));
  }
  if (!parity.fusion_is_exact) faults.emplace_back("the whole chain differs from its stages run one by one");
  return faults;
}

bool same_results(const Graph& graph, const Ports& one, const Ports& other) {
  bool same = true;
  for (std::size_t i = 0; i < graph.outputs.size(); ++i)
    same &= measure_difference(one.outputs[i].host, other.outputs[i].host).within_tolerance;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i)
    same &= wrong_columns(graph.nodes[i], one.tallies[i], other.tallies[i]).empty();
  return same;
}

bool Parity::holds() const {
  return fusion_is_exact && wrong_columns.empty() &&
         std::ranges::all_of(nodes, [](const std::optional<Difference>& difference) {
           return !difference || difference->within_tolerance;
         });
}

Parity check_parity(const SharedGraph& graph, const Ports& tuned, ocl::Device& device,
                    const PlanOptions& options, const Ports* cpu) {
  const std::vector<Node>& nodes = graph->nodes;
  Parity parity{.nodes{nodes.size(), std::nullopt}};
  if (!nodes.empty() && std::ranges::none_of(nodes, [](const Node& node) { return bool(node.stage.opencv); }))
    return parity;

  const bool single =
      nodes.size() == 1 && graph->outputs.size() == 1 && graph->outputs.front().value == nodes.front().output;
  bool all_exact = true;
  std::map<Value, Port> images;
  for (std::size_t i = 0; i < graph->inputs.size(); ++i) images[graph->inputs[i].value] = tuned.inputs[i];
  Ports stepwise;
  for (int i = 0; i < std::ssize(nodes); ++i) {
    const Node& node = nodes[i];
    const SharedGraph part = alone(*graph, i);
    Ports ports;
    for (const Graph::Input& input : part->inputs) ports.inputs.push_back(images.at(input.value));
    const Ports actual = single ? tuned : run_once(Backend::tuned, part, ports, &device, options).ports;
    const Ports expected = !node.stage.opencv         ? actual
                           : single && cpu != nullptr ? *cpu
                                                      : run_once(Backend::cpu, part, ports).ports;
    stepwise.tallies.push_back(expected.tallies.front());
    std::ranges::move(wrong_columns(node, actual.tallies.front(), expected.tallies.front()),
                      std::back_inserter(parity.wrong_columns));
    if (node.output == node.input) continue;
    images[node.output] = expected.outputs.front();
    if (!node.stage.opencv) continue;
    parity.nodes[i] =
        measure_difference(actual.outputs.front().host, expected.outputs.front().host, node.stage.tolerance);
    all_exact = all_exact && parity.nodes[i]->differing_share == 0;
  }

  if (single || !graph->runs_on_cpu()) return parity;
  for (const Graph::Output& output : graph->outputs) stepwise.outputs.push_back(images.at(output.value));
  PlanOptions apart = options;
  apart.fuse = false;
  parity.fusion_is_exact = same_results(*graph, tuned,
                                        all_exact && parity.wrong_columns.empty()
                                            ? stepwise
                                            : run_once(Backend::tuned, graph, tuned, &device, apart).ports);
  return parity;
}

}  // namespace cvocl::tools
