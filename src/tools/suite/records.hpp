#pragma once

// The results of `cvocl bench` as a flat list, for CSV and for comparing two runs.

#include <string>
#include <vector>

#include "tools/json.hpp"

namespace cvocl::tools {

/// One timed thing of a saved result.
struct Record {
  std::string device;
  /// "transfers", "matmul" or "filters"
  std::string section;
  std::string name;
  /// "3840x2160 RGB 8-bit"
  std::string input;
  std::string backend;
  Timing time;
  /// The figures that stand beside its time, by their JSON names.
  Json details;
};

std::vector<Record> records_of(const Json& document);

/// Reads the records of an earlier run. Throws IoError.
std::vector<Record> read_records(const std::string& path);

std::string csv_of(const std::vector<Record>& records);

struct Change {
  Record now;
  Timing before;
};

struct Changes {
  /// How many records both runs have.
  int compared = 0;
  std::vector<Change> beyond_noise;
};

/// Records are matched by device too, unless each run has a single one.
Changes changes_since(const std::vector<Record>& before, const std::vector<Record>& now);

Json json_of(const Changes& changes);

}  // namespace cvocl::tools
