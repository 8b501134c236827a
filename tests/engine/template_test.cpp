#include "graph/template.hpp"

#include <gtest/gtest.h>

namespace cvocl {
namespace {

TEST(Template, FillsAndPadsItsFields) {
  const Template name("web/{name}-{w:04}-{frame:05}.{ext}", {{"w", "80"}});
  EXPECT_EQ(name.text(), "web/{name}-0080-{frame:05}.{ext}");
  EXPECT_EQ(name.filled({{"name", "a/b"}, {"ext", "png"}, {"frame", "12"}}).text(), "web/a/b-0080-00012.png");
  EXPECT_EQ(Template("{frame:02}").filled({{"frame", "1234"}}).text(), "1234");
}

TEST(Template, LeavesOtherBracesAndPercentSignsAsLetters) {
  for (const char* text : {"{other}", "{}", "{name", "%d.png", "{name:x}", "{ name }", "}{"}) {
    EXPECT_FALSE(Template(text).had_fields()) << text;
    EXPECT_EQ(Template(text).filled({{"name", "a"}, {"other", "b"}}).text(), text);
  }
  EXPECT_EQ(Template("{{name}}").filled({{"name", "a"}}).text(), "{a}");
}

TEST(Template, NeverExpandsWhatAFieldHolds) {
  const Template name = Template("{k}-{name}-{frame}", {{"k", "{name}"}}).filled({{"name", "{frame}"}});
  EXPECT_EQ(name.filled({{"frame", "7"}}).text(), "{name}-{frame}-7");
}

TEST(Template, TakesNoDotOfAFilesNameForItsExtension) {
  EXPECT_FALSE(Template("v1.0/{name}").filled({{"name", "a.b"}}).has_extension());
  EXPECT_TRUE(Template("{name}.{f}", {{"f", "png"}}).has_extension());
}

}  // namespace
}  // namespace cvocl
