#include "graph/wiring.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/suggest.hpp"
#include "graph/chance.hpp"
#include "graph/columns.hpp"
#include "graph/planes.hpp"
#include "graph/projection.hpp"

namespace cvocl {
namespace {

using Role = Filter::Role;
constexpr std::string_view kEarlier = "prev.";

std::string key_of(const Conditions& conditions) {
  std::string key;
  for (const Condition& c : conditions) key += fmt::format(":{}:{}:{}:{}", c.node, c.column, c.min, c.max);
  return key;
}

/// Wires one combination of the values of `each` after another. A node that is there already is used again,
/// which is how they share their work.
class Wirer {
 public:
  Wirer(ParsedChain chain, const WiringOptions& options)
      : wiring_{.chain = std::move(chain), .options = options} {
    wiring_.options.numbers |= has_step(wiring_.chain, Role::keep);
  }

  Wiring wire() && {
    wiring_.in = add_own_steps(wiring_.options.prologue, 0);
    const std::size_t steps = steps_of(wiring_.chain).size();
    if (steps == 0) add_variant({});
    for (std::size_t first = 0; first < wiring_.chain.size(); first += steps) {
      add_variant(std::span(wiring_.chain).subspan(first, steps));
    }
    for (std::size_t i = 0; i < wiring_.options.epilogues.size(); ++i) {
      wiring_.outputs.at(i).value = add_own_steps(wiring_.options.epilogues[i], wiring_.outputs[i].value);
    }
    return std::move(wiring_);
  }

 private:
  /// What is known at one step of one combination.
  struct Scope {
    std::span<const Link> links;
    Value current = 0;
    std::map<std::string, Value> names;
    /// The carried images that wait for their `as`.
    std::map<std::string, int> feedback;
    /// For each frame, after the last, and for each tile of either.
    std::map<std::pair<bool, std::optional<int>>, Wiring::Row> rows;
  };

  Value new_value(bool is_projected, std::optional<int> tiling = {}) {
    wiring_.tiling_of.push_back(tiling);
    wiring_.is_projected.push_back(is_projected);
    return static_cast<Value>(wiring_.is_projected.size()) - 1;
  }
  [[nodiscard]] bool is_projected(Value value) const { return wiring_.is_projected[value]; }
  [[nodiscard]] std::optional<int> tiling_of(Value value) const { return wiring_.tiling_of[value]; }
  Wiring::Row& row_of(Value value) {
    const Wiring::Row empty{.is_projected = is_projected(value), .tiling = tiling_of(value)};
    return scope_.rows.try_emplace({empty.is_projected, empty.tiling}, empty).first->second;
  }

  Value add_node(Link link, Value input, std::map<std::string, Value> operands = {}) {
    const Value output =
        link.filter.role == Role::measure ? input : new_value(is_projected(input), tiling_of(input));
    wiring_.nodes.push_back({std::move(link), input, std::move(operands), output});
    return output;
  }

  Value add_own_steps(const ParsedChain& links, Value value) {
    for (const Link& link : links) value = add_node({link.filter, link.args}, value);
    return value;
  }

  void add_variant(std::span<const Link> links) {
    scope_ = {links, wiring_.in, {{"in", wiring_.in}}};
    for (const Link& link : links) {
      try {
        add_step(link);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}{}", place_of(link), error.what(),
                                     link.step ? marked_step(wiring_.chain, *link.step) : ""));
      }
    }
    for (const auto& [name, index] : scope_.feedback) wiring_.carried[index].of = scope_.names.at(name);
    if (wiring_.options.result) add_output(links.empty() ? Link() : links.back(), std::nullopt);
    if (wiring_.options.numbers) add_rows();
  }

  void add_rows() {
    const Wiring::Row& last = row_of(scope_.current);
    const bool none =
        std::ranges::all_of(scope_.rows, [](const auto& row) { return row.second.nodes.empty(); });
    for (const auto& [phase, row] : scope_.rows) {
      const bool wanted = !row.nodes.empty() || (none && &row == &last);
      if (wanted && std::ranges::count(wiring_.rows, row) == 0) wiring_.rows.push_back(row);
    }
  }

  void add_step(const Link& link) {
    switch (link.filter.role) {
      case Role::filter:
      case Role::measure:
        add_filter(link);
        return;
      case Role::as:
        return add_name(link);
      case Role::from:
        return go_to(link);
      case Role::save:
        return add_save(link);
      case Role::keep:
        return add_condition(link);
      case Role::project:
        return add_projection(link);
      case Role::tile:
        return add_tiling(link);
      case Role::each:
        return;
    }
  }

  /// Returns its node.
  int add_survey(Link link) {
    link.filter.bind = std::exchange(link.filter.survey, {});
    link.filter.role = Role::measure;
    link.chance.reset();
    const int node = add_filter(link);
    wiring_.nodes[node].measures = true;
    return node;
  }

  /// Returns the image that the filter gets. No `keep` holds it back, so it sees the frames that are passed
  /// over too.
  Value add_memory(const Link& link) {
    const Value frames = scope_.current;
    require_frames(frames, link.filter.name);
    const Value earlier = new_value(false);
    Wiring::Carried carried{
        .value = earlier, .of = frames, .like = frames, .step = link.step.value_or(0), .is_memory = true};
    if (link.filter.memory && link.filter.memory->learn) {
      Link learning = link;
      learning.filter.bind = link.filter.memory->learn;
      learning.chance.reset();
      carried.initial = 0;
      carried.of = add_node(std::move(learning), frames, {{FilterMemory::kName, earlier}});
    }
    wiring_.carried.push_back(carried);
    return carried.initial ? carried.of : earlier;
  }

  /// Returns its node. Only steps with the same `distinction` share one.
  int add_filter(const Link& link, const std::string& distinction = {}) {
    const std::optional<int> survey = link.filter.survey ? std::optional(add_survey(link)) : std::nullopt;
    std::map<std::string, Value> operands;
    Link values{.filter = {.name = link.filter.name}, .args = link.args};
    for (const Param& param : link.filter.params) {
      if (!param.names_image || !link.args.has(param.name)) continue;
      operands[param.name] = image_named(link, link.args.text(param.name));
      values.args.given[param.name] = std::to_string(operands[param.name]);
    }
    const bool varies = is_random(link);
    wiring_.is_random |= varies;
    const std::string draws =
        varies ? fmt::format("{}/{}/{}", link.copy, link.step.value_or(0), link.chance.value_or(1)) : "";
    const auto key = std::tuple(scope_.current, link.filter.name + draws + distinction, link.filter.role,
                                values.args.given);
    // Steps that a program put together may differ in more than their text.
    const auto [known, is_new] = nodes_.try_emplace(key);
    int& index = known->second;
    if (is_new || !link.step) {
      if (link.filter.memory) operands[FilterMemory::kName] = add_memory(link);
      index = static_cast<int>(wiring_.nodes.size());
      add_node(link, scope_.current, std::move(operands));
      wiring_.nodes.back().survey = survey;
      if (wiring_.options.numbers || link.filter.role == Role::measure)
        columns_[index] = possible_columns(varies ? drawn(link, wiring_.chain, 0) : link);
      wiring_.nodes.back().measures = wiring_.options.numbers && !columns_[index].names.empty();
    }
    wiring_.nodes[index].variants.insert(link.variant);
    if (wiring_.options.numbers && wiring_.nodes[index].measures) add_columns(link, index);
    scope_.current = wiring_.nodes[index].output;
    return index;
  }

  void add_tiling(const Link& link) {
    if (tiling_of(scope_.current)) throw UsageError("the image is a tile already; leave this step out");
    const Conditions conditions = row_of(scope_.current).conditions;
    const int node = add_filter(link, key_of(conditions));
    if (std::ranges::count(wiring_.tilings, node, &Wiring::Tiling::node) > 0) return;
    wiring_.tiling_of[scope_.current] = static_cast<int>(wiring_.tilings.size());
    wiring_.tilings.push_back({node, conditions});
  }

  void add_columns(const Link& link, int node) {
    Wiring::Row& row = row_of(scope_.current);
    for (const int other : row.nodes) {
      if (columns_[node].of_objects && columns_[other].of_objects &&
          wiring_.nodes[other].input != scope_.current) {
        throw UsageError(
            "a table has the objects of one image, and an earlier step gives those of another; run them "
            "apart");
      }
    }
    row.nodes.push_back(node);
    row.keys = link.keys;
  }

  void add_name(const Link& link) {
    const std::string& name = link.args.text("name");
    if (!is_identifier(name)) {
      throw UsageError(
          fmt::format("\"{}\" is no name; start with a letter, and go on with letters, digits and _", name));
    }
    if (name == "prev" || !scope_.names.emplace(name, scope_.current).second) {
      throw UsageError(fmt::format("the name {} is taken; choose another", name));
    }
    wiring_.names.emplace(scope_.current, name);
    if (scope_.feedback.contains(name)) require_frames(scope_.current, "@prev." + name);
    if (std::ranges::count(wiring_.options.names, name) > 0) add_output(link, Template::letters(name));
  }

  [[nodiscard]] std::vector<std::string> all_names() const {
    std::vector<std::string> names{"in", "prev"};
    for (const Link& link : scope_.links) {
      if (link.filter.role == Role::as) names.push_back(link.args.text("name"));
    }
    return names;
  }

  void require_frames(Value value, const std::string& what) const {
    if (is_projected(value))
      throw UsageError(what + " needs frames, and after project there is one image; move it before project");
    if (tiling_of(value)) throw UsageError(what + " needs whole frames; move it before tile");
  }

  /// None if no `as` gives that name.
  std::optional<Value> branch_named(const Link& link, const std::string& name) {
    if (const auto found = scope_.names.find(name); found != scope_.names.end()) return found->second;
    if (name == "prev") return carried_value("", {.of = wiring_.in, .like = wiring_.in, .step = *link.step});
    const bool earlier = name.starts_with(kEarlier);
    const std::string own = earlier ? name.substr(kEarlier.size()) : name;
    if (std::ranges::count(all_names(), own) == 0 || own == "prev") return std::nullopt;
    if (!earlier) {
      throw UsageError(
          fmt::format("{0} is named further on, which makes a cycle; move as:{0} before this step, or take "
                      "the last frame's "
                      "with @prev.{0}",
                      name));
    }
    const auto known = scope_.names.find(own);
    if (known != scope_.names.end()) require_frames(known->second, "@" + name);
    // What comes after the last `as` cannot change a named image, so those keys do not split it.
    std::string key = own;
    const auto last = std::find_if(scope_.links.rbegin(), scope_.links.rend(),
                                   [](const Link& other) { return other.filter.role == Role::as; });
    for (const auto& field : last == scope_.links.rend() ? Fields() : last->keys) key += "/" + field.second;
    const Value like = known != scope_.names.end() ? known->second : scope_.current;
    const Value value = carried_value(key, {.initial = 0, .like = like, .step = *link.step});
    scope_.feedback[own] = carried_.at(key);
    return value;
  }

  Value carried_value(const std::string& key, Wiring::Carried carried) {
    const auto [known, is_new] = carried_.try_emplace(key, static_cast<int>(wiring_.carried.size()));
    if (is_new) wiring_.carried.emplace_back(std::move(carried)).value = new_value(false);
    return wiring_.carried[known->second].value;
  }

  Value image_named(const Link& link, const std::string& text) {
    const std::string name = text.starts_with('@') ? fill_fields(text.substr(1), link.keys) : "";
    if (const std::optional<Value> branch = branch_named(link, name)) {
      if (tiling_of(*branch) != tiling_of(scope_.current)) {
        throw UsageError(
            fmt::format("the image and @{} are not cut by the same tile; combine them before it, or name a "
                        "branch after it",
                        name));
      }
      if (is_projected(*branch) == is_projected(scope_.current)) return *branch;
      throw UsageError(fmt::format(
          "of the image and @{}, one exists for each frame and the other only after the last; save the "
          "projection, and name that file in a second run",
          name));
    }
    if (text.empty()) throw UsageError("the image's name is empty; give a file or @NAME");
    const Template file(text, link.keys);
    const auto known = std::ranges::find(wiring_.pictures, file, &Wiring::Picture::name);
    if (known != wiring_.pictures.end()) return known->value;
    const std::string own = name.starts_with(kEarlier) ? name.substr(kEarlier.size()) : name;
    const std::string hint = !name.empty()                               ? no_such_name(own)
                             : std::ranges::count(all_names(), text) > 0 ? "the branch is written @" + text
                                                                         : "";
    wiring_.pictures.push_back({new_value(false), file, link.step.value_or(0), hint});
    return wiring_.pictures.back().value;
  }

  [[nodiscard]] std::string no_such_name(const std::string& name) const {
    return fmt::format("no step says as:{}; the names are {}{}", name, fmt::join(all_names(), ", "),
                       did_you_mean(name, all_names()));
  }

  void go_to(const Link& link) {
    const std::string& text = link.args.text("name");
    const std::string name = text.substr(text.starts_with('@') ? 1 : 0);
    const std::optional<Value> branch = branch_named(link, name);
    if (!branch) throw UsageError(no_such_name(name));
    scope_.current = *branch;
  }

  void add_save(const Link& link) {
    if (link.args.text("file").empty()) throw UsageError("the name is empty; write save:masks/{name}.png");
    add_output(link, Template(link.args.text("file"), link.keys));
  }

  void add_output(const Link& link, std::optional<Template> name) {
    Wiring::Output output{scope_.current, std::move(name), link.keys, row_of(scope_.current).conditions,
                          link.step.value_or(0)};
    const bool is_repeat =
        output.name && std::ranges::any_of(wiring_.outputs, [&](const Wiring::Output& other) {
          return other.value == output.value && other.name == output.name &&
                 other.conditions == output.conditions;
        });
    if (!is_repeat) wiring_.outputs.push_back(std::move(output));
  }

  /// The latest that has the column.
  std::optional<int> node_measuring(const std::string& column) {
    const std::vector<int>& nodes = row_of(scope_.current).nodes;
    const auto found = std::find_if(nodes.rbegin(), nodes.rend(), [&](int node) {
      return std::ranges::count(columns_[node].names, column) > 0;
    });
    return found == nodes.rend() ? std::nullopt : std::optional(*found);
  }

  void add_missing_measure(const Link& keep, const std::string& column) {
    try {
      Link measure = parse_chain("measure:" + escape_for_chain(without_channel(column))).front();
      measure.step = keep.step;
      measure.variant = keep.variant;
      measure.keys = keep.keys;
      possible_columns(measure);
      add_filter(measure);
    } catch (const UsageError&) {
      // The caller names the columns that there are.
    }
  }

  void add_condition(const Link& link) {
    const Args& args = link.args;
    const std::string& column = args.text("column");
    if (!args.has("min") && !args.has("max"))
      throw UsageError(fmt::format("give min or max, as in keep:{}:min=100", column));
    const double min = args.has("min") ? args.real("min") : -HUGE_VAL;
    const double max = args.has("max") ? args.real("max") : HUGE_VAL;
    if (min > max)
      throw UsageError(fmt::format("min {} is above max {}, which keeps nothing; swap them", min, max));
    const std::string measured = wiring_.options.independent_channels ? without_plane(column) : column;
    if (!node_measuring(measured)) add_missing_measure(link, measured);
    Wiring::Row& row = row_of(scope_.current);
    const std::optional<int> node = node_measuring(measured);
    if (!node) {
      std::vector<std::string> names;
      for (const int other : row.nodes) std::ranges::copy(columns_[other].names, std::back_inserter(names));
      throw UsageError(fmt::format(
          "no column \"{}\" is measured before this step; {}{}", column,
          names.empty() ? "see `cvocl help measure`" : fmt::format("there are {}", fmt::join(names, ", ")),
          did_you_mean(column, names)));
    }
    row.conditions.push_back({*node, column, min, max, *link.step});
    row.keys = link.keys;
  }

  void add_projection(const Link& link) {
    const Value frames = scope_.current;
    if (is_projected(frames))
      throw UsageError("the image is a projection already; leave this step out, or go back with from");
    require_frames(frames, "project");
    const std::string& method = link.args.text("method");
    const Conditions& conditions = row_of(frames).conditions;
    const std::string key = fmt::format("{}:{}{}", method, frames, key_of(conditions));
    if (const auto known = projections_.find(key); known != projections_.end()) {
      scope_.current = known->second;
      return;
    }
    Wiring::Projection projection{new_value(true), frames};
    std::map<std::string, Value> operands;
    for (const Accumulator& accumulator : accumulators_for(method)) {
      projection.carried.push_back(static_cast<int>(wiring_.carried.size()));
      operands[accumulator.name] = carried_value(
          key + accumulator.name,
          {.initial = accumulator.initial, .like = frames, .conditions = conditions, .step = *link.step});
      wiring_.carried.back().of = add_node({accumulator.filter, {}, link.step}, frames, operands);
    }
    scope_.current = projections_[key] = projection.value;
    wiring_.projections.push_back(std::move(projection));
  }

  Wiring wiring_;
  Scope scope_;
  std::map<std::tuple<Value, std::string, Role, Args::Values>, int> nodes_;
  std::map<int, PossibleColumns> columns_;
  std::map<std::string, int> carried_;
  std::map<std::string, Value> projections_;
};

}  // namespace

Wiring wire(ParsedChain chain, const WiringOptions& options) {
  return Wirer(std::move(chain), options).wire();
}

}  // namespace cvocl
