#include "engine/chain.hpp"

#include <gmock/gmock.h>

#include "filters/registry.hpp"
#include "support/known_pixels.hpp"

namespace cvocl {
namespace {

using test::refusal;
using testing::HasSubstr;

TEST(Chain, FillsParametersByPositionNameAndDefault) {
  const ParsedChain chain = parse_chain("gray, bilateral:5:space=2 ");
  ASSERT_EQ(chain.size(), 2);
  const Args& args = chain[1].args;
  EXPECT_EQ(args.integer("size"), 5);
  EXPECT_EQ(args.real("space"), 2);
  EXPECT_EQ(args.real("color"), 50);
  EXPECT_FALSE(args.has("color"));
}

TEST(Chain, EscapesSurviveARoundTrip) {
  const std::string name = R"(C:\looks\a,b=c.cube)";
  const ParsedChain chain = parse_chain(to_string(parse_chain("lut:" + escape_for_chain(name) + ",blur:2")));
  ASSERT_EQ(chain.size(), 2);
  EXPECT_EQ(chain[0].args.text(chain[0].filter.params[0].name), name);
  EXPECT_EQ(to_string(ParsedChain{chain[1]}), "blur:sigma=2");
}

TEST(Chain, EveryFilterButFiveWorksOnItsDefaults) {
  std::vector<std::string> needy;
  for (const Filter& filter : builtin_filters()) {
    if (refusal(filter.name) != "accepted") needy.push_back(filter.name);
  }
  EXPECT_THAT(needy, testing::UnorderedElementsAre("lut", "convolve", "crop", "resize", "depth"));
}

TEST(Chain, RejectsAnUnknownFilter) {
  const std::string complaint = refusal("gray,soble");
  EXPECT_THAT(complaint, HasSubstr("step 2 (soble): no filter"));
  EXPECT_THAT(complaint, HasSubstr("median"));
  EXPECT_THAT(complaint, HasSubstr("Did you mean \"sobel\"?"));
}

TEST(Chain, RejectsAnUnknownParameter) {
  EXPECT_EQ(refusal("box:szie=3"),
            "step 1 (box): no parameter \"szie\"; box takes size (odd, 3..127). Did you mean \"size\"?");
}

TEST(Chain, RejectsBadValues) {
  EXPECT_THAT(refusal("box:129"), HasSubstr("out of range; size takes odd, 3..127"));
  EXPECT_THAT(refusal("box:4"), HasSubstr("is even"));
  EXPECT_THAT(refusal("box:3.5"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal("blur:"), HasSubstr("not a number"));
  EXPECT_THAT(refusal("erode:shape=elipse"), HasSubstr("rect|ellipse. Did you mean \"ellipse\"?"));
  EXPECT_THAT(refusal("sobel:dx=0:dy=0"), HasSubstr("step 1 (sobel): dx and dy are both 0"));
  EXPECT_THAT(refusal("convolve:1/2/3/4"), HasSubstr("4 weights are no square"));
  EXPECT_THAT(refusal("convolve:1/x/3"), HasSubstr("weight 2, \"x\""));
}

TEST(Chain, RejectsAMalformedChain) {
  EXPECT_THAT(refusal("gray,,sobel"), HasSubstr("step 2 of \"gray,,sobel\" names no filter"));
  EXPECT_THAT(refusal("box:3:5"), HasSubstr("one too many"));
  EXPECT_THAT(refusal("box:3:size=5"), HasSubstr("given twice"));
  EXPECT_THAT(refusal(std::string(256, ',')), HasSubstr("the limit is 256"));
}

}  // namespace
}  // namespace cvocl
