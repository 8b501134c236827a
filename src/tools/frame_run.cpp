#include "tools/frame_run.hpp"

#include <algorithm>

namespace cvocl::tools {

SharedGraph graph_to_measure(const ParsedChain& chain, const Shape& frame) {
  const auto is_measure = [](const Link& link) { return link.filter.role == Filter::Role::measure; };
  const WiringOptions options{.result = !std::ranges::all_of(chain, is_measure),
                              .numbers = std::ranges::any_of(chain, is_measure)};
  return std::make_shared<const Graph>(
      bind_graph(std::make_shared<const Wiring>(wire(chain, options)), frame));
}

}  // namespace cvocl::tools
