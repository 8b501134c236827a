#include "graph/wiring.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numeric>

#include "graph/recipe.hpp"
#include "plan/buffers.hpp"

namespace cvocl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal_of(const std::string& chain, const Shape& shape = {64, 48, 3}) {
  try {
    bind_chain(parse_chain(chain), shape);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

std::vector<std::string> passes_of(const std::string& chain, const WiringOptions& options = {}) {
  std::vector<std::string> names;
  const Plan plan = make_plan(*Recipe(parse_chain(chain), options).graph({640, 480, 3}), {});
  names.reserve(plan.passes.size());
  for (const Pass& pass : plan.passes) names.push_back(to_string(pass));
  return names;
}

std::string counting(int values) {
  std::vector<int> numbers(values);
  std::iota(numbers.begin(), numbers.end(), 1);
  return fmt::format("{}", fmt::join(numbers, "/"));
}

TEST(Wiring, MarksAnUnknownNameAndACycle) {
  EXPECT_THAT(refusal_of("as:wide,from:wdie"),
              AllOf(HasSubstr("step 2 (from)"), HasSubstr("Did you mean \"wide\"?"),
                    HasSubstr("\n  as:wide,from:wdie\n          ^^^^^^^^^")));
  EXPECT_THAT(refusal_of("add:@x,as:x"),
              AllOf(HasSubstr("step 1 (add)"), HasSubstr("cycle"), HasSubstr("@prev.x")));
  EXPECT_THAT(refusal_of("from:x,as:x"), HasSubstr("cycle"));
  for (const char* chain : {"as:in", "as:prev", "as:a,blur,as:a"})
    EXPECT_THAT(refusal_of(chain), HasSubstr("is taken"));
  EXPECT_THAT(refusal_of("as:a.b"), HasSubstr("is no name"));
}

TEST(Wiring, TakesANameThatNoStepGivesForAFile) {
  const Wiring wiring = wire(parse_chain("as:x,add:./@x,add:@y,add:@x,add:@y"));
  ASSERT_EQ(wiring.pictures.size(), 2);
  EXPECT_EQ(wiring.pictures[0].name.text(), "./@x");
  EXPECT_EQ(wiring.pictures[1].name.text(), "@y");
}

TEST(Wiring, KeepsFramesAndProjectionsApart) {
  EXPECT_THAT(refusal_of("project,as:all,from:in,subtract:@all"), HasSubstr("second run"));
  EXPECT_THAT(refusal_of("project,project"), HasSubstr("a projection already"));
  EXPECT_THAT(refusal_of("add:@prev.x,project,as:x"), HasSubstr("needs frames"));
}

TEST(Wiring, SettlesTheShapeOfFeedback) {
  const Graph graph = bind_chain(parse_chain("gray,add:@prev.x,colormap,as:x"), {64, 48, 3});
  EXPECT_EQ(graph.shapes[graph.wiring->carried.at(0).value], (Shape{64, 48, 3}));
  EXPECT_THAT(refusal_of("add:@prev.x,resize:0.5,as:x"), AllOf(HasSubstr("64x48"), HasSubstr("32x24")));
}

TEST(Each, SharesWhatItsValuesHaveInCommon) {
  const Graph graph =
      bind_chain(parse_chain("blur,each:w=40/20,resize:fit={w},each:f=jpg/webp,sharpen"), {64, 48, 3});
  EXPECT_EQ(graph.wiring->outputs.size(), 4);
  EXPECT_EQ(graph.nodes.size(), 1 + 2 + 2);
  EXPECT_EQ(graph.outputs.size(), 2);
}

TEST(Each, FillsInFiltersAndBranchesAndPrintsAsWritten) {
  const std::string text =
      "as:a,invert,as:b,each:op=min/max,each:n=a/b,{op}:@{n},save:{op}{n:02}{frame:03}.png";
  const ParsedChain chain = parse_chain(text);
  EXPECT_EQ(to_string(chain), text);
  const Wiring wiring = wire(chain, {.result = false});
  std::vector<std::string> names;
  names.reserve(wiring.outputs.size());
  for (const Wiring::Output& output : wiring.outputs) names.push_back(output.name->text());
  EXPECT_THAT(names, ElementsAre("min0a{frame:03}.png", "min0b{frame:03}.png", "max0a{frame:03}.png",
                                 "max0b{frame:03}.png"));
  EXPECT_TRUE(wiring.pictures.empty());
}

TEST(Each, RefusesWrongKeysAndTooManyCombinations) {
  EXPECT_EQ(refusal_of("each:a=" + counting(16) + ",each:b=" + counting(16)), "accepted");
  EXPECT_THAT(refusal_of("each:a=" + counting(16) + ",each:b=" + counting(17)),
              AllOf(HasSubstr("step 2 (each)"), HasSubstr("272 combinations"), HasSubstr("^^^")));
  EXPECT_THAT(refusal_of("each:1/2"), HasSubstr("does not start with a key"));
  EXPECT_THAT(refusal_of("each:a=1//2"), HasSubstr("is empty"));
  EXPECT_THAT(refusal_of("each:a=1/1"), HasSubstr("twice"));
  EXPECT_THAT(refusal_of("each:a=1,each:a=2"), HasSubstr("earlier each"));
  EXPECT_THAT(refusal_of("each:s=1/999,blur:{s}"), HasSubstr("step 2 (blur): sigma \"999\" is out of range"));
}

TEST(Keep, RefusesWhatItCannotDecideBy) {
  EXPECT_THAT(refusal_of("measure:mean,keep:maen:min=1"),
              AllOf(HasSubstr("step 2 (keep)"), HasSubstr("\"mean\"?")));
  EXPECT_THAT(refusal_of("keep:mean:min=1"), HasSubstr("mean_r, mean_g, mean_b, or put gray first"));
  EXPECT_EQ(refusal_of("keep:mean_g:min=1", {8, 8, 1}), "accepted");
  EXPECT_THAT(refusal_of("keep:phash:min=1"), HasSubstr("no number phash"));
  EXPECT_THAT(refusal_of("keep:sharpness"), HasSubstr("give min or max"));
  EXPECT_THAT(refusal_of("keep:sharpness:min=2:max=1"), HasSubstr("keeps nothing"));
}

TEST(Plan, FusesBranchesAndStoresOnlyWhatIsReadAgain) {
  EXPECT_THAT(passes_of("blur:size=5,subtract:@in"), ElementsAre("binomial5 + subtract"));
  EXPECT_THAT(passes_of("invert,as:unused,gray,as:g,blur:size=5,absdiff:@g,threshold"),
              ElementsAre("invert + gray", "binomial5 + absdiff + threshold"));
  EXPECT_THAT(passes_of("median,as:unused,from:in,invert"), ElementsAre("invert"));
  // Only the numbers are wanted, so the gray image never exists.
  const Plan plan = make_plan(
      *Recipe(parse_chain("gray,measure:mean"), {.result = false, .numbers = true}).graph({640, 480, 3}), {});
  EXPECT_EQ(plan.images.size(), 1);
}

}  // namespace
}  // namespace cvocl
