#include "plan/description.hpp"

#include <algorithm>
#include <bit>

#include "core/padding.hpp"

namespace cvocl {

DescriptionLayout description_layout(const std::vector<Parameter>& parameters) {
  DescriptionLayout layout;
  int end = sizeof(DescriptionHead);
  int widest = sizeof(cv::Size);
  for (const Parameter& parameter : parameters) {
    const auto* bytes = std::get_if<Argument::Bytes>(&parameter.argument->value);
    const std::size_t size = bytes != nullptr ? bytes->size() : sizeof(unsigned) * (parameter.image ? 2 : 1);
    // OpenCL aligns each of its types to its size.
    const auto room = static_cast<int>(std::bit_ceil(size));
    layout.places.push_back(round_up(end, room));
    end = round_up(end, room) + room;
    widest = std::max(widest, room);
  }
  layout.bytes = round_up(end, widest);
  return layout;
}

}  // namespace cvocl
