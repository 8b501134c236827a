#include "jobs/live/file_watch.hpp"

#include <utility>

namespace cvocl {

namespace fs = std::filesystem;

bool FileWatch::changed(const ParsedChain& chain) {
  if (loaded_ && since_look_.seconds() < 0.1) return false;
  since_look_.lap();
  for (const std::string& file : files_of(chain)) files_.insert(file);
  Versions now;
  for (const std::string& file : files_) {
    std::error_code error;
    now[file] = {identity_of(file), fs::last_write_time(file, error), fs::file_size(file, error)};
  }
  const bool settled = std::exchange(seen_, now) == now;
  if (!loaded_) loaded_ = now;
  // A file that the last load brought in is new here, and has not changed.
  loaded_->insert(now.begin(), now.end());
  return settled && std::exchange(*loaded_, now) != now;
}

}  // namespace cvocl
