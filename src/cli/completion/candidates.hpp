#pragma once

// What may follow on a command line that is being typed, from the option table and the filters' declarations.

#include <string>
#include <vector>

namespace cvocl::cli {

struct Candidate {
  /// The whole word.
  std::string word;
  std::string help;
};

struct Candidates {
  std::vector<Candidate> words;
  /// Whether the word is a chain, which may go on after any of them.
  bool chain = false;
  /// Whether the shell's own file names fit too.
  bool files = false;
};

/// Those that start with `typed`, after the arguments `before`.
Candidates candidates(const std::vector<std::string>& before, const std::string& typed);

/// For a word that is a chain. Some may not start with `typed`.
Candidates chain_candidates(const std::string& typed);

}  // namespace cvocl::cli
