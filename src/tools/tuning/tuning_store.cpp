#include "tools/tuning/tuning_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "core/error.hpp"
#include "io/output_file.hpp"
#include "tools/json.hpp"

namespace cvocl::tools {
namespace {

/// Keeps other processes' updates out while it lives. Readers need none, since the file is replaced whole.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0) {
      throw IoError(fmt::format("cannot use the folder {}: {}; set XDG_CACHE_HOME to one that you can write",
                                folder.string(), error ? error.message() : std::strerror(errno)));
    }
    // On a file system without locks an update may be lost, but the file stays sound.
    flock(descriptor_, LOCK_EX);
  }
  ~FolderLock() { close(descriptor_); }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace

TuningStore::TuningStore(ocl::DeviceInfo device, std::string version, std::filesystem::path folder)
    : device_(std::move(device)),
      version_(std::move(version)),
      path_(tuning_path(device_, std::move(folder))) {}

void TuningStore::update(const std::map<std::string, std::optional<Tiling>>& changes) const {
  if (path_.empty()) throw IoError("there is no cache folder for the tuning; set XDG_CACHE_HOME or HOME");
  const FolderLock lock(path_.parent_path());
  Tuning tuning = load().tuning;
  for (const auto& [key, tiling] : changes) {
    tuning.erase(key);
    if (tiling) tuning[key] = *tiling;
  }
  Json document{{"format", kTuningFormat},
                {"cvocl", version_},
                {"device", json_of(device_)},
                {"tilings", Json::object()}};
  for (const auto& [key, tiling] : tuning) document["tilings"][key] = json_of(tiling);
  const std::string text = json_text(document, 2) + '\n';
  if (text.size() > kLargestTuningFile) {
    throw IoError(fmt::format("{} would be over the limit of 1 MiB; start again with `cvocl tune --reset`",
                              path_.string()));
  }
  write_text_file(path_, text);
}

bool TuningStore::remove() const {
  std::error_code error;
  const bool existed = std::filesystem::remove(path_, error);
  if (error) throw IoError(fmt::format("cannot remove {}: {}", path_.string(), error.message()));
  return existed;
}

}  // namespace cvocl::tools
