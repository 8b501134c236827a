#include "core/filter.hpp"
#include "filters/compose.hpp"

namespace cvocl {

Filter gray_filter() {
  return {.name = "gray",
          .help = "Keeps the luma, 0.299 R + 0.587 G + 0.114 B.",
          .examples = {"gray"},
          .bind = [](const Args&, const Shape& input) { return gray_stage(input); }};
}

}  // namespace cvocl
