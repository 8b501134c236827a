// What doctor chooses to check. Its runs are tested through the program, in tests/cli.

#include <gmock/gmock.h>

#include <filesystem>

#include "ocl/devices.hpp"
#include "support/scratch.hpp"
#include "tools/doctor/checks.hpp"

namespace cvocl::tools {
namespace {

using Files = std::set<std::string>;

/// The kernels' files that no check of a chain lists.
bool is_reached_otherwise(const std::string& file) {
  const auto is_in = [&](std::initializer_list<const char*> starts) {
    return std::ranges::any_of(starts, [&](const char* start) { return file.starts_with(start); });
  };
  const bool has_own_check = is_in({"jpeg/", "video/", "long_loop.cl"});
  const bool is_included = is_in({"lib/"});
  const bool is_no_filter = is_in({"bench/", "user/"});
  const bool only_copies = is_in({"copy_rows.cl", "gather.cl", "gather_strided.cl", "interleave.cl"});
  return has_own_check || is_included || is_no_filter || only_copies;
}

TEST(DoctorsChecks, ReachEveryKernelOfEveryFilter) {
  const test::Scratch scratch;
  const std::vector<Subject> subjects = every_subject(scratch.path());
  Files unreached;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("kernels")) {
    const std::string file = entry.path().lexically_relative("kernels");
    if (entry.is_regular_file() && !is_reached_otherwise(file)) unreached.insert(file);
  }
  ASSERT_GT(unreached.size(), 100U);
  for (const Target& target : {Target(), Target{.cpu = true, .by_lines = true}}) {
    for (const Check& check : choose_checks(subjects, target)) {
      for (const std::string& file : check.kernels) unreached.erase(file);
    }
  }
  EXPECT_EQ(unreached, Files()) << "give their filters examples that run them";
}

std::vector<std::string> chosen_for(const std::vector<Subject>& subjects) {
  std::vector<std::string> lines;
  for (const Check& check : choose_checks(subjects, {})) {
    const std::string shape = to_string(check.shape);
    lines.push_back(subjects[check.subject].name + shape.substr(shape.find(' ')) + " " +
                    std::string(to_string(check.form)));
  }
  return lines;
}

TEST(DoctorsChecks, HaveEveryDepthAndFormAndStartWithEachChain) {
  EXPECT_THAT(
      chosen_for({{"invert"}, {"gamma:2"}}),
      testing::ElementsAre("invert RGB 8-bit single", "gamma:2 RGB 8-bit single", "invert RGBA 16-bit single",
                           "gamma:2 RGBA 16-bit single", "invert gray float single",
                           "gamma:2 gray float single", "invert RGB 8-bit batch"));
  EXPECT_THAT(chosen_for({{"motion"}}), testing::Contains("motion RGBA 16-bit later frame"));
}

TEST(DoctorsChecks, AddATypeThatHasAKernelOfItsOwn) {
  EXPECT_THAT(chosen_for({{"blur:size=5"}}), testing::Contains("blur:size=5 RGBA 8-bit single"));
}

// It ends a work-item's loops after 65,535 turns, and a CPU's one work-item would make 65,536 for each loop
// through a deep histogram.
TEST(Llvmpipe, GetsTheKernelsOfAGpu) {
  const Target target = target_of({.name = "llvmpipe (LLVM 15.0.6, 256 bits)",
                                   .type = "cpu",
                                   .local_memory = 32768,
                                   .max_group_size = 1024});
  for (const char* chain : {"clahe", "equalize", "otsu"}) {
    const Graph graph = bind_chain(parse_chain(chain), {64, 64, 1, Depth::u16});
    for (const Pass& pass : make_plan(graph, target).passes)
      EXPECT_GE(pass.tiling.group_x * pass.tiling.group_y, 64) << chain << ": " << pass.kernel.name;
  }
}

}  // namespace
}  // namespace cvocl::tools
