#include "tools/compare/checked.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "tools/parity.hpp"
#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

/// The entry that `is_it` picks, or else `fresh` as a new one.
template <class Entry, class Test>
Entry& entry_in(std::vector<Entry>& entries, const Test& is_it, Entry fresh) {
  const auto found = std::ranges::find_if(entries, is_it);
  return found != entries.end() ? *found : entries.emplace_back(std::move(fresh));
}

void add_frame(CheckedOutput& output, const cv::Mat& tuned, const cv::Mat& reference) {
  ++output.frames;
  if (reference.empty()) return;
  const Difference gap = measure_difference(tuned, reference);
  Difference all = output.difference.value_or(Difference());
  if (!output.difference || gap.max_levels > all.max_levels) {
    all.max_levels = gap.max_levels;
    output.tuned = tuned;
    output.reference = reference;
  }
  all.differing_share += (gap.differing_share - all.differing_share) / static_cast<double>(output.frames);
  output.difference = all;
}

void add_value(CheckedColumn& column, const Number& tuned, const std::optional<Number>& reference) {
  const double gap = reference ? gap_between(tuned, *reference) : 0;
  ++column.values;
  if (gap < column.gap) return;
  column.tuned = tuned;
  column.reference = reference;
  column.gap = gap;
}

/// By the keys of `each`, so that one run's further objects do not shift the rows after them.
std::map<Fields, std::vector<Row>> rows_without_keep(Graph graph, const Tallies& tallies) {
  Wiring wiring = *graph.wiring;
  for (Wiring::Row& row : wiring.rows) row.conditions.clear();
  graph.wiring = std::make_shared<const Wiring>(std::move(wiring));
  std::map<Fields, std::vector<Row>> rows;
  for (const Row& row : Readings(graph, tallies).rows()) {
    if (row.is_kept) rows[row.keys].push_back(row);
  }
  return rows;
}

void add_columns(std::vector<CheckedColumn>& columns, const Graph& graph, const Ports& tuned,
                 const Ports* reference) {
  const bool is_projected = graph.phase == Phase::after_last;
  auto theirs = reference != nullptr ? rows_without_keep(graph, reference->tallies)
                                     : std::map<Fields, std::vector<Row>>();
  auto ours = rows_without_keep(graph, tuned.tallies);
  for (const Wiring::Row& wired : graph.wiring->rows) {
    const Fields& keys = wired.keys;
    const std::vector<Row> rows = std::exchange(ours[keys], {});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::vector<Cell>& cells = rows[row].cells;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const Column& column = cells[i].column;
        const auto is_it = [&](const CheckedColumn& other) {
          return other.name == column.name && other.keys == keys && other.is_projected == is_projected;
        };
        add_value(
            entry_in(columns, is_it, {column.name, keys, is_projected, column.tolerance}), cells[i].number,
            row < theirs[keys].size() ? std::optional(theirs[keys][row].cells.at(i).number) : std::nullopt);
      }
    }
  }
}

Json json_of(const Number& number) {
  return std::visit([](const auto& value) { return Json(value); }, number.value);
}

}  // namespace

void Checked::add(const Graph& graph, const Ports& tuned, const Ports* reference) {
  frames += graph.phase == Phase::after_last ? 0 : 1;
  for (std::size_t port = 0; port < graph.outputs.size(); ++port) {
    for (const int index : graph.outputs[port].results) {
      const auto is_it = [&](const CheckedOutput& other) { return other.index == index; };
      CheckedOutput& output = entry_in(
          outputs, is_it,
          {index, output_label(graph.wiring->outputs[index]), graph.shapes[graph.outputs[port].value]});
      add_frame(output, tuned.outputs[port].host,
                reference != nullptr ? reference->outputs[port].host : cv::Mat());
    }
  }
  std::ranges::sort(outputs, {}, &CheckedOutput::index);
  if (!graph.wiring->rows.empty()) add_columns(columns, graph, tuned, reference);
}

bool Checked::has_identical_pixels() const {
  return std::ranges::all_of(outputs, [](const CheckedOutput& output) {
    return output.difference.value_or(Difference()).differing_share == 0;
  });
}

std::vector<TextRows> tables_of(const Checked& checked) {
  std::vector<TextRows> tables;
  if (checked.frames == 1 && checked.outputs.size() == 1 && checked.columns.empty()) return tables;
  if (!checked.outputs.empty()) tables.push_back({{"output", "image", "checked", "tuned's pixels"}});
  for (const CheckedOutput& output : checked.outputs) {
    tables.back().push_back({output.name, to_string(output.shape), std::to_string(output.frames),
                             output.difference ? difference_text(*output.difference) : "no reference"});
  }
  if (!checked.columns.empty()) tables.push_back({{"column", "checked", "cpu", "tuned", ""}});
  for (const CheckedColumn& column : checked.columns) {
    tables.back().push_back({with_keys(column.name, column.keys) + (column.is_projected ? ", projected" : ""),
                             std::to_string(column.values),
                             column.reference ? number_text(*column.reference) : "",
                             number_text(column.tuned),
                             !column.reference                ? "no reference"
                             : column.gap == 0                ? "identical"
                             : column.gap <= column.tolerance ? "within tolerance"
                                                              : fmt::format("off by {:.3g}", column.gap)});
  }
  return tables;
}

Json json_of(const Checked& checked) {
  Json json{{"frames", checked.frames}, {"outputs", Json::array()}, {"columns", Json::array()}};
  for (const CheckedOutput& output : checked.outputs) {
    Json entry{{"name", output.name}, {"image", json_of(output.shape)}, {"frames", output.frames}};
    if (output.difference) entry.update(json_of(*output.difference));
    json["outputs"].push_back(entry);
  }
  for (const CheckedColumn& column : checked.columns) {
    json["columns"].push_back({{"name", column.name},
                               {"keys", json_of(column.keys)},
                               {"projected", column.is_projected},
                               {"values", column.values},
                               {"cpu", column.reference ? json_of(*column.reference) : Json()},
                               {"tuned", json_of(column.tuned)},
                               {"tolerance", column.tolerance},
                               {"agrees", column.reference ? Json(column.gap <= column.tolerance) : Json()}});
  }
  return json;
}

}  // namespace cvocl::tools
