// Keeps the fuzz targets and their seeds working with any compiler.

#include <gmock/gmock.h>

#include "fuzz/targets.hpp"
#include "support/scratch.hpp"

namespace cvocl::fuzz {
namespace {

TEST(FuzzSeeds, AreAcceptedUnlessNamedRefused) {
  for (const std::string target : {"chain", "template", "kernel", "cube", "matrix", "tuning", "jpeg"}) {
    int seeds = 0;
    for (const auto& seed : std::filesystem::directory_iterator("tests/fuzz/seeds/" + target)) {
      SCOPED_TRACE(seed.path());
      const bool is_bad = seed.path().filename().string().starts_with("refused");
      EXPECT_EQ(run(target, test::read_file(seed.path())), is_bad ? Verdict::refused : Verdict::accepted);
      ++seeds;
    }
    EXPECT_GT(seeds, 0) << target;
  }
}

TEST(FuzzTargets, SkipPathsThatLeaveTheirFolder) {
  const test::Scratch other;
  const std::string file = other.write("a.cl", "float4 color(float4 p) { return p; }");
  for (const std::string& chain :
       {file, "gray, " + file, "lut:" + file, "lut:file=\t" + file, "expr:p\n#include <" + file + ">"}) {
    EXPECT_EQ(run("chain", chain), Verdict::skipped) << chain;
  }
  EXPECT_EQ(run("chain", "each:up=..,lut:{up}/inside/a.cube"), Verdict::skipped);
  EXPECT_EQ(run("chain", "lut:../inside/a.cube"), Verdict::skipped);
  EXPECT_EQ(run("kernel", "#include \"" + file + "\""), Verdict::skipped);
  EXPECT_EQ(run("kernel", R"(#include "..\inside\a.cl")"), Verdict::skipped);
}

}  // namespace
}  // namespace cvocl::fuzz
