// Users' kernels through the real program.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "io/still.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/program.hpp"
#include "tools/doctor/kernel_check.hpp"

namespace cvocl::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class KernelCommands : public testing::Test {
 protected:
  Outcome cvocl(std::vector<std::string> arguments) const {
    return run_cvocl(std::move(arguments), {.folder = folder_.path()});
  }
  [[nodiscard]] cv::Mat pixels(const std::string& name) const { return read_still(folder_ / name).pixels; }

  Scratch folder_;
};

TEST_F(KernelCommands, NewWritesAStarterThatHasHelpAndPassesTheCheck) {
  ASSERT_EQ(cvocl({"new", "my effect.cl"}).status, 0);
  EXPECT_THAT(cvocl({"help", "my effect.cl"}).out,
              AllOf(HasSubstr("Sharpens"), HasSubstr("amount"), HasSubstr("0..10")));
  const Outcome checked = cvocl({"check", "my effect.cl"});
  EXPECT_EQ(checked.status, 0) << checked;
  EXPECT_THAT(checked.out, HasSubstr(": ok"));

  ASSERT_EQ(cvocl({"copy", "test:40x30", "-o", "in.png"}).status, 0);
  ASSERT_EQ(cvocl({"my effect.cl:0:1/0/1", "in.png"}).status, 0);
  EXPECT_TRUE(same_pixels(pixels("in.my effect.png"), pixels("in.png") & cv::Scalar(255, 0, 255)));
}

TEST_F(KernelCommands, NewKeepsAnExistingFile) {
  const std::string path = folder_.write("my.cl", "precious");
  EXPECT_EQ(cvocl({"new", "my.cl"}).status, 1);
  EXPECT_EQ(read_file(path), "precious");
  EXPECT_EQ(cvocl({"new", "my"}).status, 2);
}

TEST_F(KernelCommands, ABuildFailureIsWrongUsageAtTheUsersLine) {
  folder_.write("bad.cl", "\xEF\xBB\xBF// \xC3\xA9\r\nfloat4 color(float4 p) {\r\n  return q;\r\n}\r\n");
  for (const Outcome& outcome :
       {cvocl({"gray,bad.cl", "test:8x8", "-o", "-", "--format", "png"}), cvocl({"check", "bad.cl"})}) {
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("bad.cl:3:"), Not(HasSubstr("OpenCL program build log"))));
    EXPECT_THAT(outcome.out, Not(HasSubstr("bad.cl:3:")));
  }
}

TEST_F(KernelCommands, CheckFindsARadiusThatIsTooSmall) {
  folder_.write("far.cl",
                "// @radius 1\nfloat4 pixel(Image src, int2 xy, int n) { return fetch(src, xy + 5 * n); }");
  const Outcome outcome = cvocl({"check", "far.cl", "--json"});
  EXPECT_EQ(outcome.status, 4) << outcome;
  const auto finding =
      nlohmann::json::parse(outcome.out).at("checks").at(0).at("devices").at(0).at("findings").at(0);
  EXPECT_THAT(finding.at("text").get<std::string>(), HasSubstr("raise @radius"));
  EXPECT_EQ(finding.at("level"), "problem");
}

TEST_F(KernelCommands, CheckSaysWhereDevicesDisagree) {
  // One device stands in for two: the stage blackens a corner once the first has had its runs.
  const auto binds = std::make_shared<int>(0);
  const ParsedChain corner = parse_chain("expr:x < 50 && y > 199 ? 0 \\: 1");
  const ParsedChain white = parse_chain("expr:1");
  const Filter fickle{
      .name = "fickle", .params = {Param::text("kernel", "")}, .bind = [=](const Args&, const Shape& input) {
        // Wiring tries filters on small images, which never run.
        if (input.height > 200) ++*binds;
        return bind_chain(*binds > 4 ? corner : white, input).nodes.front().stage;
      }};
  const ocl::DeviceInfo info = device().info();
  const tools::KernelCheck check = tools::check_kernels({{fickle, {}}}, std::vector{info, info});
  EXPECT_TRUE(check.devices.at(0).findings.empty());
  ASSERT_EQ(check.devices.at(1).findings.size(), 1U);
  EXPECT_TRUE(check.devices[1].findings[0].serious);
  EXPECT_THAT(check.devices[1].findings[0].text,
              HasSubstr("by up to 255 levels, within x 0..49 and y 200..240"));
}

TEST_F(KernelCommands, AnExpressionNeedsNoEscapes) {
  ASSERT_EQ(cvocl({"--expr", "x >= 2 ? (float4)(1, 0.2, 0, 0) : 0", "test:4x1", "-o", "out.png"}).status, 0);
  EXPECT_TRUE(same_pixels(pixels("out.png"), cv::Mat3b({1, 4}, {{}, {}, {255, 51, 0}, {255, 51, 0}})));
}

TEST_F(KernelCommands, AFurtherPictureIsReadAndNeverReplaced) {
  folder_.write("top.cl", "float4 pixel(Image src, int2 xy, Image other) { return fetch(other, xy); }");
  ASSERT_EQ(cvocl({"invert", "test:40x30", "-o", "b.png"}).status, 0);
  ASSERT_EQ(cvocl({"top.cl:other=b.png", "test:40x30", "-o", "out.png"}).status, 0);
  EXPECT_TRUE(same_pixels(pixels("out.png"), pixels("b.png")));
  EXPECT_EQ(cvocl({"top.cl:other=b.png", "test:40x30", "-o", "b.png"}).status, 2);
  const Outcome missing = cvocl({"top.cl:other=absent.png", "test:40x30", "--discard"});
  EXPECT_EQ(missing.status, 1);
  EXPECT_THAT(missing.err, HasSubstr("absent.png"));
}

TEST_F(KernelCommands, AKernelNeedsADevice) {
  EXPECT_EQ(cvocl({"--expr", "p", "test:8x8", "--discard", "--no-opencl"}).status, 3);
}

}  // namespace
}  // namespace cvocl::test
