// GoogleTest's main, except that each pattern of --gtest_filter must select a test. Otherwise a renamed test
// drops out of a selection unnoticed.

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::vector<std::string> patterns_in(const std::string& list) {
  std::vector<std::string> patterns;
  std::istringstream stream(list);
  for (std::string pattern; std::getline(stream, pattern, ':');) patterns.push_back(pattern);
  return patterns;
}

bool matches(const std::string& pattern, const std::string& name) {
  // To GoogleTest a bracket is an ordinary character, and no name has one.
  return pattern.find('[') == std::string::npos && fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

/// The patterns of `WANTED[:WANTED...][-EXCLUDED[:EXCLUDED...]]` that select nothing.
std::vector<std::string> idle_patterns(const std::string& filter) {
  const std::size_t dash = std::min(filter.find('-'), filter.size());
  std::vector<std::string> idle = patterns_in(dash == 0 ? "*" : filter.substr(0, dash));
  const std::vector<std::string> excluded = patterns_in(filter.substr(std::min(dash + 1, filter.size())));
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  for (int s = 0; s < program.total_test_suite_count(); ++s) {
    const testing::TestSuite& suite = *program.GetTestSuite(s);
    for (int t = 0; t < suite.total_test_count(); ++t) {
      const std::string name = std::string(suite.name()) + "." + suite.GetTestInfo(t)->name();
      const auto names_it = [&](const std::string& pattern) { return matches(pattern, name); };
      if (std::ranges::none_of(excluded, names_it)) std::erase_if(idle, names_it);
    }
  }
  return idle;
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const std::vector<std::string> idle = idle_patterns(testing::GTEST_FLAG(filter));
  for (const std::string& pattern : idle) {
    std::cerr << "\"" << pattern << "\" selects no test; --gtest_list_tests shows their names\n";
  }
  return idle.empty() ? RUN_ALL_TESTS() : 1;
}
