#include "graph/flow_steps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "filters/registry.hpp"
#include "filters/user/user_filter.hpp"
#include "graph/tiles.hpp"

namespace cvocl {

const std::vector<Filter>& flow_steps() {
  using enum Filter::Role;
  constexpr const char* kFlow = "Flow";
  static const std::vector<Filter> kSteps{
      {.name = "as",
       .family = kFlow,
       .help = "Names the image, for from:NAME, @NAME and @prev.NAME.",
       .params = {Param::text("name", "Letters, digits and _")},
       .examples = {"blur:4,as:wide,from:in,blur:1,subtract:@wide"},
       .role = as},
      {.name = "from",
       .family = kFlow,
       .help = "Goes on from a named image.",
       .params = {Param::text("name", "That of an earlier as, or in for the input")},
       .examples = {"otsu,as:bright,from:in,mask:@bright"},
       .role = from},
      {.name = "save",
       .family = kFlow,
       .help = "Writes the image and goes on.",
       .params = {Param::text("file", "A name, or a template such as masks/{name}.png")},
       .examples = {"otsu,save:masks/{name}.png"},
       .role = save},
      {.name = "each",
       .family = kFlow,
       .help = "Runs the rest once for each value, with {KEY} filled in. Shared work is done once.",
       .params = {Param::text("values", "KEY=A/B/C")},
       .examples = {"each:w=200/400,resize:fit={w},save:{name}-{w}.jpg"},
       .role = each},
      {.name = "keep",
       .family = kFlow,
       .help = "Passes over the images, frames or objects whose number is out of range.",
       .params = {Param::text("column", "A measured column; a measure that is missing is added"),
                  Param::real("min", -HUGE_VAL, HUGE_VAL, "The least that is kept").or_absent(),
                  Param::real("max", -HUGE_VAL, HUGE_VAL, "The most that is kept").or_absent()},
       .examples = {"keep:sharpness:min=20"},
       .role = keep},
      {.name = "project",
       .family = kFlow,
       .help = "Makes one image of all pages or frames.",
       .params = {Param::choice("method", {"max", "mean", "min"}, "Of each sample").by_default("max")},
       .examples = {"project:mean"},
       .role = project},
      tile_step()};
  return kSteps;
}

std::vector<Filter> builtin_steps() {
  std::vector<Filter> all = builtin_filters();
  all.insert(all.end(), flow_steps().begin(), flow_steps().end());
  return all;
}

Filter find_step(std::string_view name) {
  if (names_kernel_file(name)) return kernel_file_filter(std::string(name));
  if (name == "expr") return expression_filter();
  std::vector<std::string> names;
  for (const std::vector<Filter>* list : {&builtin_filters(), &flow_steps()}) {
    if (const auto found = std::ranges::find(*list, name, &Filter::name); found != list->end()) return *found;
    std::ranges::transform(*list, std::back_inserter(names), &Filter::name);
  }
  if (!name.empty() && std::string_view("-.0123456789").find(name.front()) != std::string_view::npos) {
    throw UsageError(fmt::format(
        "no filter \"{}\"; a comma starts the next step, so write a list of numbers as 1/2/3", name));
  }
  throw UsageError(fmt::format("no filter \"{}\"; the filters are {}{}", name, fmt::join(names, ", "),
                               did_you_mean(name, names)));
}

}  // namespace cvocl
