#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "graph/chain.hpp"
#include "jobs/stopwatch.hpp"
#include "runtime/host.hpp"

namespace cvocl {

/// Looks files up by name, which also sees an editor put a new file in the old one's place.
class FileWatch {
 public:
  /// True once for each change, after the files have stayed the same from one look to the next.
  bool changed(const ParsedChain& chain);

 private:
  using Versions =
      std::map<std::string,
               std::tuple<std::optional<FileIdentity>, std::filesystem::file_time_type, std::uintmax_t>>;

  std::set<std::string> files_;
  Versions seen_;
  std::optional<Versions> loaded_;
  Stopwatch since_look_;
};

}  // namespace cvocl
