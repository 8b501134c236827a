#include "filters/registry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "filters/families.hpp"
#include "filters/user/user_filter.hpp"

namespace cvocl {

const std::vector<Filter>& builtin_filters() {
  static const std::vector<Filter> kFilters = [] {
    std::vector<Filter> all;
    for (const auto family : {
             colour_filters,
             smoothing_filters,
             edge_filters,
             binary_filters,
             morphology_filters,
             histogram_filters,
             geometry_filters,
         }) {
      std::ranges::move(family(), std::back_inserter(all));
    }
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
