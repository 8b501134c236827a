#include "cli/commands/graph_description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "cli/terminal/table.hpp"
#include "filters/user/user_filter.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

using tools::Json;

std::string carried_label(const Wiring& wiring, const Wiring::Carried& carried) {
  if (!carried.initial && carried.of == wiring.in) return "@prev";
  const std::string of = image_label(wiring, carried.of);
  if (carried.is_memory) return of + " a frame ago";
  return of.starts_with('@') ? "@prev." + of.substr(1) : of + " so far";
}

/// The keys that all of the node's combinations have in common.
Fields keys_of(const Wiring& wiring, const Node& node) {
  const std::size_t steps = steps_of(wiring.chain).size();
  Fields keys = node.link.keys;
  for (const std::size_t variant : node.variants) {
    const Fields& others = wiring.chain[(variant + 1) * steps - 1].keys;
    std::erase_if(keys, [&](const auto& key) { return std::ranges::count(others, key) == 0; });
  }
  return keys;
}

std::string step_text(const Node& node) {
  return to_string(Link{node.link.filter, node.link.args});
}

Json json_of(const Conditions& conditions) {
  Json list = Json::array();
  for (const Condition& condition : conditions) {
    list.push_back((std::isfinite(condition.min) ? fmt::format("{} <= ", condition.min) : "") +
                   condition.column +
                   (std::isfinite(condition.max) ? fmt::format(" <= {}", condition.max) : ""));
  }
  return list;
}

void add_inputs(const Graph& graph, Json& json) {
  static constexpr std::array kKinds{"frame", "picture", "earlier frame", "projection"};
  for (const Graph::Input& input : graph.inputs) {
    const Json entry{{"name", image_label(*graph.wiring, input.value)},
                     {"kind", kKinds.at(static_cast<std::size_t>(input.kind))},
                     {"image", tools::json_of(graph.shapes[input.value])}};
    if (std::count(json.begin(), json.end(), entry) == 0) json.push_back(entry);
  }
}

void add_nodes(const Graph& graph, Json& json) {
  const Wiring& wiring = *graph.wiring;
  for (const Node& node : graph.nodes) {
    std::vector reads{image_label(wiring, node.input)};
    for (const auto& operand : node.operands) reads.push_back(image_label(wiring, operand.second));
    json.push_back({{"step", node.link.step.value_or(0) + 1},
                    {"name", node.stage.name},
                    {"text", step_text(node)},
                    {"reads", reads},
                    {"writes", node.output == node.input ? Json() : Json(image_label(wiring, node.output))},
                    {"image", tools::json_of(node.stage.output)},
                    {"keys", tools::json_of(keys_of(wiring, node))},
                    {"shared_by", std::max<std::size_t>(1, node.variants.size())},
                    {"projected", graph.phase == Phase::after_last}});
  }
}

/// With the table's names for those that come again.
void add_columns(const Graph& graph, Json& json) {
  for (const Wiring::Row& row : graph.wiring->rows) {
    if (row.is_projected != (graph.phase == Phase::after_last)) continue;
    std::map<std::string, int> counts;
    for (const int origin : row.nodes) {
      const Node& node = *std::ranges::find(graph.nodes, origin, &Node::origin);
      for (const Measurement& measurement : node.stage.measurements) {
        for (const Column& column : measurement.columns) {
          const int count = ++counts[column.name];
          json.push_back({{"name", count > 1 ? fmt::format("{}_{}", column.name, count) : column.name},
                          {"of", image_label(*graph.wiring, node.input)},
                          {"for_each_object", measurement.of_objects},
                          {"keys", tools::json_of(row.keys)},
                          {"conditions", json_of(row.conditions)},
                          {"projected", row.is_projected}});
        }
      }
    }
  }
}

std::string cell_text(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (value.contains("description")) return value["description"];
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "";
  if (value.is_number()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items())
    parts.push_back((value.is_object() ? item.key() + "=" : "") + cell_text(item.value()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// `columns` has a key and a heading for each.
std::string table_text(const Json& list, const Fields& columns) {
  if (list.empty()) return "";
  std::vector<std::string> headings;
  for (const auto& column : columns) headings.push_back(column.second);
  Table table(headings);
  for (const Json& entry : list) {
    std::vector<Cell> row;
    for (const auto& column : columns) {
      const Json& value = entry.at(column.first);
      row.emplace_back(column.first == "shared_by" && value == 1 ? "" : cell_text(value),
                       row.empty() ? Style::cyan : Style::plain);
    }
    table.add(std::move(row));
  }
  return "\n" + table.text();
}

}  // namespace

bool is_straight(const Wiring& wiring) {
  return wiring.rows.empty() &&
         std::ranges::all_of(wiring.chain,
                             [](const Link& link) { return link.filter.role == Filter::Role::filter; }) &&
         std::ranges::all_of(wiring.nodes, [](const Wiring::Node& node) { return node.operands.empty(); });
}

std::string image_label(const Wiring& wiring, Value value) {
  if (value == wiring.in) return "@in";
  for (const Wiring::Picture& picture : wiring.pictures) {
    if (picture.value == value) return picture.name.text();
  }
  const auto maker = std::ranges::find_if(
      wiring.nodes, [&](const Wiring::Node& node) { return node.output == value && node.input != value; });
  std::string number = fmt::format("#{}", maker - wiring.nodes.begin() + 1);
  const auto named = wiring.names.find(value);
  const auto has_that_name = [&](const auto& other) { return other.second == named->second; };
  // Under `each`, one name stands for several images.
  if (named != wiring.names.end())
    return "@" + named->second + (std::ranges::count_if(wiring.names, has_that_name) > 1 ? number : "");
  for (const Wiring::Carried& carried : wiring.carried) {
    if (carried.value == value) return carried_label(wiring, carried);
    if (carried.of == value && carried.is_memory && carried.initial) return "model " + number;
  }
  for (const Wiring::Projection& projection : wiring.projections) {
    if (projection.value == value) return image_label(wiring, projection.of) + " projected";
  }
  return number;
}

std::vector<std::string> image_labels(const Graph& graph, const Plan& plan) {
  std::vector<std::string> labels(plan.images.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i)
    labels[i] = image_label(*graph.wiring, graph.inputs[i].value);
  // The nodes that change the image on its way through a pass. A pass of points alone belongs to no node.
  const auto nodes_in = [](const Pass& pass) {
    std::vector<int> nodes;
    nodes.reserve(pass.before.size() + 1 + pass.after.size());
    for (const FusedPoint& point : pass.before) nodes.push_back(point.node);
    if (pass.destination && pass.kernel.name != "map") nodes.push_back(pass.node);
    for (const FusedPoint& point : pass.after) nodes.push_back(point.node);
    return nodes;
  };
  for (auto pass = plan.passes.begin(); pass != plan.passes.end(); ++pass) {
    const std::optional<int> destination = pass->destination;
    if (!destination) continue;
    const std::vector<int> nodes = nodes_in(*pass);
    const int last = nodes.empty() ? pass->node : nodes.back();
    const Node& node = graph.nodes[last];
    const bool goes_on =
        node.output == node.input || std::any_of(pass + 1, plan.passes.end(), [&](const Pass& later) {
          return std::ranges::count(nodes_in(later), last) > 0;
        });
    labels[*destination] = (goes_on ? "towards " : "") + image_label(*graph.wiring, node.output);
  }
  return labels;
}

Json graph_json(const std::vector<SharedGraph>& phases, const FileTask& task) {
  Json json;
  for (const char* list : {"inputs", "nodes", "outputs", "columns", "carried"}) json[list] = Json::array();
  for (const SharedGraph& graph : phases) {
    add_inputs(*graph, json["inputs"]);
    add_nodes(*graph, json["nodes"]);
    add_columns(*graph, json["columns"]);
  }
  const Wiring& wiring = *phases.front()->wiring;
  const std::vector<Shape>& shapes = phases.front()->shapes;
  for (std::size_t i = 0; i < wiring.outputs.size(); ++i) {
    const Wiring::Output& output = wiring.outputs[i];
    json["outputs"].push_back({{"name", tools::output_label(output)},
                               {"of", image_label(wiring, output.value)},
                               {"image", tools::json_of(shapes[output.value])},
                               {"file", tools::or_null(task.outputs.at(i).name.text())},
                               {"conditions", json_of(output.conditions)},
                               {"projected", static_cast<bool>(wiring.is_projected[output.value])}});
  }
  for (const Wiring::Carried& carried : wiring.carried) {
    json["carried"].push_back({{"of", image_label(wiring, carried.of)},
                               {"name", image_label(wiring, carried.value)},
                               {"conditions", json_of(carried.conditions)}});
  }
  return json;
}

Json kernels_json(const std::vector<SharedGraph>& phases) {
  Json kernels = Json::array();
  for (const SharedGraph& graph : phases) {
    for (const Node& node : graph->nodes) {
      const KernelBinding* binding = kernel_binding(node.stage);
      if (binding == nullptr) continue;
      Json arguments = Json::array();
      for (const auto& [name, type, role, value] : binding->arguments)
        arguments.push_back(
            {{"name", name}, {"type", type}, {"role", role}, {"value", tools::or_null(value)}});
      kernels.push_back({{"step", node.link.step.value_or(0) + 1},
                         {"file", node.stage.name},
                         {"kernel", binding->kernel},
                         {"convention", binding->convention},
                         {"range", binding->range},
                         {"arguments", arguments}});
    }
  }
  return kernels;
}

std::string kernels_text(const Json& kernels) {
  std::string text;
  for (const Json& kernel : kernels) {
    const std::string convention = kernel["convention"];
    text += fmt::format("\n{} of {} is bound by {}.\nWork-items: {}.",
                        styled(Style::bold, cell_text(kernel["kernel"])), cell_text(kernel["file"]),
                        convention == "opencv"   ? "OpenCV's convention"
                        : convention == "ffmpeg" ? "FFmpeg's convention"
                                                 : "its arguments' types and names",
                        cell_text(kernel["range"]));
    text += table_text(kernel["arguments"],
                       {{"name", "argument"}, {"type", "type"}, {"role", "is"}, {"value", ""}});
  }
  return text;
}

std::string graph_text(const Json& graph) {
  const Fields::value_type image{"image", "image"};
  const Fields::value_type keys{"keys", "for"};
  const Fields::value_type conditions{"conditions", "only if"};
  const Fields::value_type projected{"projected", "after project"};
  return table_text(graph["inputs"], {{"name", "input"}, {"kind", "is"}, image}) +
         table_text(graph["nodes"], {{"text", "node"},
                                     {"reads", "reads"},
                                     {"writes", "writes"},
                                     image,
                                     keys,
                                     {"shared_by", ">shared by"},
                                     projected}) +
         table_text(graph["outputs"],
                    {{"name", "output"}, {"of", "of"}, image, {"file", "file"}, conditions, projected}) +
         table_text(graph["columns"], {{"name", "column"},
                                       {"of", "of"},
                                       {"for_each_object", "each object"},
                                       keys,
                                       conditions,
                                       projected}) +
         table_text(graph["carried"], {{"of", "carried"}, {"name", "to the next frame as"}, conditions});
}

}  // namespace cvocl::cli
