// A kernel's file declares its arguments, and a point's signature does. Both must agree with the host's
// lists.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "filters/compose.hpp"
#include "filters/registry.hpp"
#include "graph/graph.hpp"

namespace cvocl {
namespace {

using Faults = std::vector<std::string>;

std::vector<std::smatch> matches_in(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), std::sregex_iterator()};
}

/// The type of each `// @argument TYPE NAME [if MACRO]` that applies, by name.
std::map<std::string, std::string> declared_arguments(const KernelStep& kernel) {
  static const std::regex kDeclaration(R"(^// @argument (.+?) (\w+)(?: if (\w+))?\n)");
  std::map<std::string, std::string> types;
  for (const Source& source : kernel.sources) {
    const std::string& text = source.text;
    for (auto at = text.find("// @argument"); at != std::string::npos;
         at = text.find("// @argument", at + 1)) {
      const std::string line = text.substr(at, text.find('\n', at) + 1 - at);
      for (const std::smatch& match : matches_in(line, kDeclaration)) {
        if (!match[3].matched || kernel.defines.contains(match[3])) types[match[2]] = match[1];
      }
    }
  }
  return types;
}

/// A declaration leaves out `restrict`, and may offer two types, as in "global int|float*".
bool is_declared_type(const std::string& type, const std::string& declared) {
  static const std::regex kChoice(R"((\w+)\|(\w+))");
  const std::string plain = type.substr(0, type.find(" restrict"));
  return plain == std::regex_replace(declared, kChoice, "$1") ||
         plain == std::regex_replace(declared, kChoice, "$2");
}

Faults faults_of(const KernelStep& kernel) {
  std::map<std::string, std::string> declared = declared_arguments(kernel);
  const std::string& file = kernel.sources.back().name;
  Faults faults;
  for (const Argument& argument : kernel.arguments) {
    const auto entry = declared.extract(argument.name);
    if (!entry || !is_declared_type(argument.type, entry.mapped())) {
      faults.push_back(file + " lacks the line: // @argument " +
                       argument.type.substr(0, argument.type.find(" restrict")) + " " + argument.name);
    }
  }
  for (const auto& [name, type] : declared)
    faults.push_back(fmt::format("{} declares {}, which the host does not pass", file, name));
  return faults;
}

/// The compiler checks a point's types, but would let two floats change places.
Faults faults_of(const PointStep& point) {
  static const std::regex kParameter(R"(, *\n? *[^,]*?(\w+)(?=,|$))");
  const std::string& text = point.source.text;
  const auto start = text.find("Position at", text.find("POINT("));
  const std::string signature = text.substr(start, text.find(')', start) - start);
  std::string declared;
  for (const std::smatch& match : matches_in(signature, kParameter)) declared += " " + match.str(1);
  std::string passed;
  for (const Argument& argument : point.arguments) {
    passed += " " + argument.name;
    if (std::holds_alternative<Argument::Rows>(argument.value)) passed += " " + argument.name + "_step";
  }
  if (declared == passed) return {};
  return {point.source.name + " takes" + declared + ", and the host passes" + passed};
}

Faults faults_of(const StoreStep& /*step*/) {
  return {};
}

Faults faults_of(const KernelsForTarget& step) {
  Faults faults;
  for (const bool cpu : {false, true}) {
    for (const KernelStep& kernel : step.kernels({.cpu = cpu, .by_lines = cpu}))
      std::ranges::move(faults_of(kernel), std::back_inserter(faults));
  }
  return faults;
}

TEST(Arguments, EveryKernelDeclaresWhatTheHostPasses) {
  std::set<std::string> faults;
  for (const Filter& filter : builtin_filters()) {
    for (const std::string& example : filter.examples) {
      for (const Shape& shape :
           {Shape{96, 64, 3}, Shape{96, 64, 4}, Shape{96, 64, 1, Depth::u16}, Shape{96, 64, 3, Depth::f32}}) {
        for (const Node& node : bind_chain(parse_chain(example), shape).nodes) {
          for (const Step& step : node.stage.steps) {
            const Faults found = std::visit([](const auto& each) { return faults_of(each); }, step);
            faults.insert(found.begin(), found.end());
          }
        }
      }
    }
  }
  for (const std::string& fault : faults) ADD_FAILURE() << fault;
}

TEST(Arguments, AMismatchNamesTheFileAndTheArgument) {
  using testing::ElementsAre;
  const Shape shape{8, 8, 3};
  EXPECT_THAT(faults_of(stencil_step("smoothing/convolve.cl", shape, 1, {Argument::real("weights", 1)})),
              ElementsAre("smoothing/convolve.cl lacks the line: // @argument float weights"));
  EXPECT_THAT(faults_of(stencil_step("smoothing/convolve.cl", shape, 1)),
              ElementsAre("smoothing/convolve.cl declares weights, which the host does not pass"));
  EXPECT_THAT(faults_of(point_step("colour/contrast.cl", shape,
                                   {Argument::real("offset", 0), Argument::real("gain", 1)})),
              ElementsAre("colour/contrast.cl takes gain offset, and the host passes offset gain"));
}

}  // namespace
}  // namespace cvocl
