#pragma once

// What `bench` and `tune` are asked to measure.

#include "cli/options/options.hpp"
#include "tools/suite/filter_bench.hpp"

namespace cvocl::cli {

struct BenchOperands {
  /// The user's chains and the rows that --only names, or else the standard table.
  std::vector<tools::FilterCase> filters;
  /// Whether the user named chains.
  bool own_chains = false;
  /// The last one named, or a test picture.
  std::string image = "test:1920x1080";
  /// That of a test picture which the user named.
  std::optional<cv::Size> size;
  /// Every file that is read.
  std::vector<std::string> files;
};

/// `sections` are the names that --only takes besides the table's rows. Throws UsageError.
BenchOperands bench_operands(const Options& options, std::vector<std::string> sections);

}  // namespace cvocl::cli
