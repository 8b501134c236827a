#include "graph/setting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "core/suggest.hpp"
#include "filters/user/user_filter.hpp"
#include "graph/chance.hpp"

namespace cvocl {
namespace {

std::string stem_of(const Link& link) {
  const std::string& name = link.filter.name;
  return names_kernel_file(name) ? std::filesystem::path(name).stem().string() : name;
}

/// Names, images and the choice among a file's kernels decide which steps there are, and how they are wired.
bool is_settable(const Link& link, const Param& param) {
  using enum Filter::Role;
  if (link.filter.role == keep) return param.kind != Param::Kind::text;
  return (link.filter.role == filter || link.filter.role == measure) && !param.names_image &&
         !(names_kernel_file(link.filter.name) && (param.name == "kernel" || param.name == "define"));
}

/// Throws UsageError.
std::pair<const Link*, const Param*> find_parameter(const ParsedChain& chain, std::string_view name) {
  const std::span<const Link> steps = steps_of(chain);
  std::vector<std::string> stems;
  std::ranges::transform(steps, std::back_inserter(stems), stem_of);
  std::vector<std::string> choices;
  for (int step = 0; step < std::ssize(steps); ++step) {
    const std::string& stem = stems[step];
    const std::string numbered =
        fmt::format("{}#{}", stem, std::count(stems.begin(), stems.begin() + step + 1, stem));
    const std::string& usual = std::ranges::count(stems, stem) == 1 ? stem : numbered;
    for (const Param& param : steps[step].filter.params) {
      if (!is_settable(steps[step], param)) continue;
      if (name == choices.emplace_back(usual + "." + param.name) || name == numbered + "." + param.name)
        return {&steps[step], &param};
    }
  }
  throw UsageError(fmt::format("the chain has no parameter \"{}\" that can be set; it has {}{}", name,
                               choices.empty() ? "none" : fmt::format("{}", fmt::join(choices, ", ")),
                               did_you_mean(name, choices)));
}

}  // namespace

void set_parameter(ParsedChain& chain, std::string_view name, const std::string& value, bool raw_units) {
  const auto [first, param] = find_parameter(chain, name);
  try {
    Param accepted = *param;
    // Its range is known only with the image.
    if (raw_units && accepted.is_intensity)
      std::tie(accepted.min, accepted.max) = std::pair(-HUGE_VAL, HUGE_VAL);
    check_number_or_range(first->filter, accepted, value);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", place_of(*first), error.what()));
  }
  for (Link& link : chain) {
    if (link.step == first->step && link.filter.name == first->filter.name)
      link.args.given[param->name] = value;
  }
}

}  // namespace cvocl
