#include "filters/registry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "filters/user/user_filter.hpp"

namespace cvocl {

// The build lists each src/filters/FAMILY/NAME.cpp as CVOCL_FILTER("Family", NAME_filter).
#define CVOCL_FILTER(family, function) Filter function();
#include "filter_list.inc"
#undef CVOCL_FILTER

const std::vector<Filter>& builtin_filters() {
  static const std::vector<Filter> kFilters = [] {
    std::vector<Filter> all;
#define CVOCL_FILTER(family_name, function) all.emplace_back(function()).family = family_name;
#include "filter_list.inc"
#undef CVOCL_FILTER
    return all;
  }();
  return kFilters;
}

Filter find_filter(std::string_view name) {
  if (names_kernel_file(name)) return kernel_file_filter(std::string(name));
  if (name == "expr") return expression_filter();
  const std::vector<Filter>& filters = builtin_filters();
  const auto found = std::ranges::find(filters, name, &Filter::name);
  if (found != filters.end()) return *found;
  std::vector<std::string> names;
  std::ranges::transform(filters, std::back_inserter(names), &Filter::name);
  throw UsageError(fmt::format("no filter \"{}\"; the filters are {}{}", name, fmt::join(names, ", "),
                               did_you_mean(name, names)));
}

}  // namespace cvocl
