#include "filters/registry.hpp"

#include <algorithm>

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

}  // namespace cvocl
