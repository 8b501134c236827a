#include "filters/parity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <deque>
#include <iterator>
#include <utility>

#include "core/error.hpp"
#include "core/padding.hpp"
#include "filters/registry.hpp"
#include "graph/chain.hpp"
#include "ocl/frames.hpp"
#include "support/device.hpp"
#include "support/guarded_memory.hpp"
#include "support/pixels.hpp"
#include "tools/parity.hpp"

namespace cvocl::parity {
namespace {

SharedGraph graph_of(const std::string& chain, const Shape& shape) {
  return tools::graph_to_measure(parse_chain(chain), shape);
}

tools::FrameRun run(const SharedGraph& graph, const cv::Mat& input, Backend backend,
                    const PlanOptions& options = {}) {
  tools::FrameRun run =
      tools::make_frame_run(backend, graph, ports_for(*graph, {input}), &test::device(), options);
  // A device that maps frames works on callers' arrays too, where nothing lies beyond the last row.
  Ports guarded = run.ports;
  std::deque<test::GuardedMemory> memory;
  for (std::vector<Port>* ports : {&guarded.inputs, &guarded.outputs}) {
    for (Port& port : *ports) {
      if (!ocl::is_frame(port.host)) continue;
      const Shape shape = Shape::of(port.host);
      const cv::Mat frame = ocl::frame_in(memory.emplace_back(padded_bytes(shape)).data(), shape);
      std::exchange(port.host, frame).copyTo(frame);
    }
  }
  run.executor->run(guarded);
  for (std::size_t i = 0; i < guarded.outputs.size(); ++i)
    guarded.outputs[i].host.copyTo(run.ports.outputs[i].host);
  run.ports.tallies = guarded.tallies;
  return run;
}

}  // namespace

void PrintTo(const Case& test_case, std::ostream* out) {
  *out << test_case.chain;
}

std::string name_of(const testing::TestParamInfo<Case>& info) {
  constexpr std::size_t kLongestChain = 80;
  const auto& [chain, type] = info.param;
  std::string name;
  for (const unsigned char letter : chain.substr(0, kLongestChain)) {
    name += letter == '-' ? 'm' : std::isalnum(letter) != 0 ? letter : '_';
  }
  return fmt::format("{}_c{}_d{}", name, type.channels, 8 * type.sample_bytes());
}

bool setting_is(const char* name, std::string_view value) {
  const char* setting = std::getenv(name);
  return setting != nullptr && setting == value;
}

std::vector<Filter> filters_with_kernels() {
  std::vector<Filter> filters;
  std::ranges::copy_if(builtin_filters(), std::back_inserter(filters), [](const Filter& filter) {
    return filter.role == Filter::Role::filter || filter.role == Filter::Role::measure;
  });
  return filters;
}

unsigned turn_of(std::string_view text) {
  unsigned turn = 0;
  for (const char letter : text) turn = turn * 31 + letter;
  return turn;
}

Shape pixel_type(int channels, Depth depth) {
  const bool bgr = (channels + static_cast<int>(depth)) % 2 == 0;
  return {.channels = channels, .depth = depth, .order = bgr ? ChannelOrder::bgr : ChannelOrder::rgb};
}

std::vector<Shape> types_of_example(const Filter& filter, const std::string& example) {
  const unsigned turn = turn_of(example);
  const auto deep = [turn](unsigned which) {
    return pixel_type(static_cast<int>((turn + which) % 4 + 1), which == 0 ? Depth::u16 : Depth::f32);
  };
  if (example != filter.examples.front()) return {pixel_type(3, Depth::u8), deep(turn / 4 % 2)};
  return {pixel_type(3, Depth::u8), pixel_type(4, Depth::u8), deep(0), deep(1)};
}

void add_cases(std::vector<Case>& cases, const std::string& chain, const std::vector<Shape>& types) {
  for (const Depth depth : {Depth::u8, Depth::u16, Depth::f32}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Shape type = pixel_type(channels, depth);
      if (std::ranges::count(types, type) > 0 || setting_is("CVOCL_TEST_TYPES", "all"))
        cases.push_back({chain, type});
    }
  }
}

bool fits(const std::string& chain, const Shape& shape) {
  try {
    graph_of(chain, shape);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

testing::AssertionResult matches_the_cpu(const std::string& chain, const cv::Mat& input, ChannelOrder order) {
  const SharedGraph graph = graph_of(chain, Shape::of(input, order));
  const tools::FrameRun cpu = run(graph, input, Backend::cpu);
  if (Shape::of(cpu.result(), order) != graph->result()) {
    return testing::AssertionFailure() << "the CPU's image is not " << to_string(graph->result());
  }
  const tools::FrameRun tuned = run(graph, input, Backend::tuned);
  const tools::Parity parity = tools::check_parity(graph, tuned.ports, test::device(), {}, &cpu.ports);
  if (parity.holds()) return testing::AssertionSuccess();

  auto failure = testing::AssertionFailure();
  for (std::size_t i = 0; i < parity.nodes.size(); ++i) {
    if (parity.nodes[i] && !parity.nodes[i]->within_tolerance)
      failure << place_of(graph->nodes[i].link) << " is off; ";
  }
  for (const std::string& fault : parity.wrong_columns) failure << fault << "; ";
  if (!parity.fusion_is_exact) failure << "the chain differs from its steps; ";
  return failure
         << test::same_pixels(tuned.result(), cpu.result(), graph->nodes.back().stage.tolerance).message();
}

testing::AssertionResult fuses_exactly(const std::string& chain, const cv::Mat& input, ChannelOrder order) {
  // Inverting keeps an extreme picture extreme. The last points change the layout that the kernel writes.
  constexpr std::array kPointsAfter{"invert", "gray", "depth:16"};
  const std::string name = parse_chain(chain).back().filter.name;
  const bool gives_labels = graph_of(chain, Shape::of(input, order))->result().depth == Depth::i32;
  const std::string between =
      fmt::format("invert,{},{}", chain,
                  gives_labels ? "depth:16" : kPointsAfter.at(turn_of(name) % kPointsAfter.size()));
  const SharedGraph graph = graph_of(between, Shape::of(input, order));
  const tools::FrameRun fused = run(graph, input, Backend::tuned);
  const tools::FrameRun unfused = run(graph, input, Backend::tuned, {.fuse = false});
  if (tools::same_results(*graph, fused.ports, unfused.ports)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "fusing changes the pixels or the numbers of " << between << "; "
                                     << test::same_pixels(fused.result(), unfused.result()).message();
}

}  // namespace cvocl::parity
