#include "api/recipes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/suggest.hpp"
#include "graph/tiles.hpp"

namespace cvocl::api {
namespace {

std::string choices_text(std::string_view typed, const std::vector<std::string>& choices) {
  return fmt::format("there are {}{}", fmt::join(choices, ", "), did_you_mean(typed, choices));
}

[[noreturn]] void refuse_output_name(const Wiring& wiring, const std::string& name) {
  std::set<std::string> names;
  for (const Link& link : wiring.chain) {
    if (link.filter.role == Filter::Role::as) names.insert(link.args.text("name"));
  }
  for (const Wiring::Output& output : wiring.outputs) {
    if (output.name) names.insert(output.name->text());
  }
  throw UsageError(fmt::format(
      "the chain has no output \"{}\"; {}", name,
      names.empty() ? "name an image with as:" + name : choices_text(name, {names.begin(), names.end()})));
}

/// With no name, the result.
const Wiring::Output& output_named(const Wiring& wiring, const std::optional<std::string>& name) {
  const Wiring::Output* found = nullptr;
  for (const Wiring::Output& output : wiring.outputs) {
    if ((output.name ? std::optional(output.name->text()) : std::nullopt) != name) continue;
    if (found != nullptr && (found->value != output.value || found->conditions != output.conditions)) {
      throw UsageError(
          fmt::format("the chain makes several images for {}; give each a name of its own, as in "
                      "each:w=400/800,resize:fit={{w}}x{{w}},save:w{{w}}, and pass those to Chain::run",
                      name.value_or("dst")));
    }
    found = &output;
  }
  if (found == nullptr) refuse_output_name(wiring, name.value_or("dst"));
  return *found;
}

}  // namespace

Recipes::Recipes(ParsedChain chain, ChannelOrder order, bool raw_units)
    : order_(order),
      wiring_(wire(std::move(chain),
                   {.raw_units = raw_units, .independent_channels = order == ChannelOrder::independent})) {
  refuse_tiles(wiring_, "a call of the library", "pass a view of each tile");
}

std::size_t Recipes::picture_named(std::string_view name) const {
  std::vector<std::string> names;
  for (const Wiring::Picture& picture : wiring_.pictures) {
    const std::string& text = names.emplace_back(picture.name.text());
    if (text == name) return names.size() - 1;
  }
  if (const auto found = std::ranges::find(names, "@" + std::string(name)); found != names.end())
    return found - names.begin();
  throw UsageError(fmt::format("no Image parameter of the chain has the value \"{}\"; {}", name,
                               names.empty() ? fmt::format("write subtract:{0} or blend.cl:other={0}", name)
                                             : choices_text(name, names)));
}

SharedRecipe Recipes::recipe_for(Request request) const {
  request.numbers |= wiring_.options.numbers;
  return recipes_.share(request, [&] {
    WiringOptions options = wiring_.options;
    options.result = request.result;
    options.numbers = request.numbers;
    options.names = request.names;
    Wiring wiring = wire(wiring_.chain, options);
    std::vector<Wiring::Output> outputs;
    if (request.result) outputs.push_back(output_named(wiring, std::nullopt));
    for (const std::string& name : request.names) {
      if (std::ranges::count(request.names, name) > 1)
        throw UsageError(fmt::format("the output {} is given twice; keep one", name));
      outputs.push_back(output_named(wiring, name));
    }
    wiring.outputs = std::move(outputs);
    return std::make_shared<const Recipe>(std::move(wiring));
  });
}

}  // namespace cvocl::api
