#include "filters/compose.hpp"
#include "filters/families.hpp"

namespace cvocl {
namespace {

constexpr const char* kFamily = "Colour";

Filter copy() {
  return {.name = "copy",
          .family = kFamily,
          .help = "Leaves the pixels as they are; the file is still decoded and encoded.",
          .examples = {"copy"},
          .bind = [](const Args&, const Shape& input) { return copy_stage(input); }};
}

Filter gray() {
  return {.name = "gray",
          .family = kFamily,
          .help = "Keeps the luma, 0.299 R + 0.587 G + 0.114 B.",
          .examples = {"gray"},
          .bind = [](const Args&, const Shape& input) { return gray_stage(input); }};
}

}  // namespace

std::vector<Filter> colour_filters() {
  return {copy(), gray()};
}

}  // namespace cvocl
