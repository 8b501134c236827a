#pragma once

// Why OpenCL does or does not start on this machine.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/doctor/temporary_folder.hpp"

namespace cvocl::tools {

/// What is to be seen of a set-up, with no judgement yet.
struct Setup {
  struct Driver {
    enum class State { works, no_device, missing_library, crashed, hung };
    /// Empty for a driver that no ICD file registers.
    std::filesystem::path icd_file;
    std::string library;
    State state = State::works;
    /// Its platforms' names, the dynamic loader's message, or how it ended.
    std::string detail;
  };
  struct Node {
    std::filesystem::path path;
    bool accessible = false;
    std::string group;
  };

  std::string opencv_version;
  bool opencv_has_opencl = true;
  /// Those that bear on OpenCL and are set.
  std::map<std::string, std::string> variables;
  std::filesystem::path icd_folder;
  std::vector<Driver> registered;
  std::vector<Driver> unregistered;
  std::vector<Node> gpu_nodes;
};

/// Loads each driver in a child process of its own; see run_isolated for what that asks of the caller.
Setup observe_setup(double patience_seconds);

/// While it lives, child processes see no driver that crashed or hung, so that the others can be used.
class SoundDriversOnly {
 public:
  explicit SoundDriversOnly(const Setup& setup);

  /// To be called first in the child.
  void apply() const;

 private:
  std::optional<TemporaryFolder> folder_;
};

struct Finding {
  enum class Level { fine, note, problem };
  Level level = Level::fine;
  /// For programs: "missing-library".
  std::string id;
  std::string text;
  std::string remedy;
};

std::vector<Finding> diagnose(const Setup& setup);

}  // namespace cvocl::tools
