#include "graph/readings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/columns.hpp"

namespace cvocl {
namespace {

/// A gray image's mean stands for its mean_r too, as gray meets colour everywhere.
bool is_column(const Column& column, const std::string& wanted) {
  return column.name == wanted || (column.name == without_channel(wanted) && !wanted.ends_with("_a"));
}

/// True if the cells lack its column.
bool meets(const std::vector<Cell>& cells, const Condition& condition) {
  auto cell = std::ranges::find(cells, condition.column, [](const Cell& c) { return c.column.name; });
  if (cell == cells.end())
    cell = std::ranges::find_if(cells, [&](const Cell& c) { return is_column(c.column, condition.column); });
  if (cell == cells.end()) return true;
  const double value = std::get<double>(cell->number.value);
  return value >= condition.min && value <= condition.max;
}

void append(std::vector<Cell>& cells, const std::vector<Column>& columns, const Numbers& numbers) {
  for (std::size_t i = 0; i < columns.size(); ++i) cells.push_back({columns[i], numbers.at(i)});
}

void number_repeats(std::vector<Cell>& cells) {
  std::map<std::string, int> counts;
  for (Cell& cell : cells) {
    if (const int count = ++counts[cell.column.name]; count > 1)
      cell.column.name += fmt::format("_{}", count);
  }
}

void check_condition(const Graph& graph, const Condition& condition) {
  const Stage& stage = graph.nodes.at(condition.node).stage;
  std::vector<std::string> names;
  for (const Measurement& measurement : stage.measurements) {
    for (const Column& column : measurement.columns) {
      if (column.is_text) continue;
      if (is_column(column, condition.column)) return;
      names.push_back(column.name);
    }
  }
  throw UsageError(
      fmt::format("{}: an image of {} has no number {}; {}", place_of(graph.wiring->chain[condition.step]),
                  to_string(stage.input), condition.column,
                  names.empty() ? "a hash has no range, so keep by another measure"
                                : fmt::format("name one of {}, or put gray first", fmt::join(names, ", "))));
}

}  // namespace

Readings::Readings(const Graph& graph, const Tallies& tallies) : graph_(&graph) {
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::vector<Measurement>& measurements = graph.nodes[i].stage.measurements;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
      Measured& measured = measured_[graph.nodes[i].origin];
      const std::vector<Numbers> rows = measurements[k].rows(tallies.at(i).at(k));
      if (!measurements[k].of_objects) {
        append(measured.of_image, measurements[k].columns, rows.at(0));
        continue;
      }
      measured.of_objects.resize(rows.size() + 1);
      const std::vector<Column>& columns = measurements[k].columns;
      append(measured.of_objects.front(), columns, Numbers(columns.size()));
      for (std::size_t row = 0; row < rows.size(); ++row)
        append(measured.of_objects[row + 1], columns, rows[row]);
    }
  }
}

bool Readings::pass(const Conditions& conditions) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    return meets(measured_.at(condition.node).of_image, condition);
  });
}

std::vector<Row> Readings::rows() const {
  std::vector<Row> rows;
  for (const Wiring::Row& columns : graph_->wiring->rows) {
    if (graph_->has_turn(columns.is_projected, columns.tiling)) add_rows(columns, rows);
  }
  return rows;
}

void Readings::add_rows(const Wiring::Row& columns, std::vector<Row>& rows) const {
  const auto add = [&](std::size_t object, bool is_kept) {
    Row& row = rows.emplace_back(Row{columns.keys, {}, is_kept, columns.is_projected});
    for (const int node : columns.nodes) {
      const auto& [of_image, of_objects] = measured_.at(node);
      std::ranges::copy(of_image, std::back_inserter(row.cells));
      if (!of_objects.empty()) std::ranges::copy(of_objects.at(object), std::back_inserter(row.cells));
    }
    number_repeats(row.cells);
  };
  std::size_t end = 0;
  for (const int node : columns.nodes) end = std::max(end, measured_.at(node).of_objects.size());
  const bool passes = pass(columns.conditions) && std::ranges::none_of(columns.nodes, [&](int node) {
                        return disregarded_.contains(node);
                      });
  const std::size_t before = rows.size();
  for (std::size_t object = 1; passes && object < end; ++object) {
    const bool kept = std::ranges::all_of(columns.conditions, [&](const Condition& condition) {
      const auto& objects = measured_.at(condition.node).of_objects;
      return objects.empty() || meets(objects.at(object), condition);
    });
    if (kept) add(object, true);
  }
  if (rows.size() == before) add(0, passes && end == 0);
}

void check_conditions(const Graph& graph) {
  for (const Wiring::Row& row : graph.wiring->rows) {
    for (const Condition& condition : row.conditions) check_condition(graph, condition);
  }
}

}  // namespace cvocl
