#include "tools/tuning/tuning_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>

#include "core/error.hpp"
#include "io/cache_folder.hpp"
#include "io/output_file.hpp"
#include "tools/json.hpp"

namespace cvocl::tools {
namespace {

constexpr int kFormat = 1;
constexpr std::uintmax_t kLargestFile = 1 << 20;

std::string file_name(const ocl::DeviceInfo& device) {
  std::string name = fmt::format("tuning-{:.60}-{:.120}", device.platform, device.name);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return name + ".json";
}

int number_in(const Json& tiling, const char* name, int max) {
  const Json& value = tiling.at(name);
  if (!value.is_number_unsigned() || value < 1 || value > max) {
    throw std::range_error(fmt::format("{} is not in 1..{}", name, max));
  }
  return value;
}

Tiling tiling_of(const Json& json) {
  const Tiling tiling{number_in(json, "span", 32), number_in(json, "rows", 256),
                      number_in(json, "group_x", 1024), number_in(json, "group_y", 1024)};
  if (!std::has_single_bit(static_cast<unsigned>(tiling.span)))
    throw std::range_error("span is no power of two");
  return tiling;
}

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
    : device_(std::move(device)), version_(std::move(version)) {
  if (folder.empty() && !user_cache_folder().empty()) folder = user_cache_folder() / "cvocl";
  if (!folder.empty()) path_ = folder / file_name(device_);
}

StoredTuning TuningStore::load() const {
  std::error_code missing;
  if (!std::filesystem::exists(path_, missing)) return {};
  const auto ignored = [&](std::string_view reason) {
    return StoredTuning{.warning =
                            fmt::format("ignoring {}, which {}; `cvocl tune` replaces it and `cvocl tune "
                                        "--reset` removes it",
                                        path_.string(), reason)};
  };
  try {
    if (std::filesystem::file_size(path_) > kLargestFile) return ignored("is damaged (over 1 MiB)");
    std::ifstream stream(path_);
    const Json file = parse_json(stream);
    if (file.at("format") != kFormat) return ignored("has another format");
    if (file.at("device").at("driver_version").get<std::string>() != device_.driver_version) {
      return ignored("is from another version of the driver");
    }
    StoredTuning stored;
    for (const auto& [key, tiling] : file.at("tilings").get_ref<const Json::object_t&>()) {
      stored.tuning[key] = tiling_of(tiling);
    }
    return stored;
  } catch (const Json::exception&) {
    return ignored("is damaged");
  } catch (const std::exception& error) {
    return ignored(fmt::format("is damaged ({})", error.what()));
  }
}

void TuningStore::update(const std::map<std::string, std::optional<Tiling>>& changes) const {
  if (path_.empty()) throw IoError("there is no cache folder for the tuning; set XDG_CACHE_HOME or HOME");
  const FolderLock lock(path_.parent_path());
  Tuning tuning = load().tuning;
  for (const auto& [key, tiling] : changes) {
    tuning.erase(key);
    if (tiling) tuning[key] = *tiling;
  }
  Json document{
      {"format", kFormat}, {"cvocl", version_}, {"device", json_of(device_)}, {"tilings", Json::object()}};
  for (const auto& [key, tiling] : tuning) document["tilings"][key] = json_of(tiling);
  const std::string text = json_text(document, 2) + '\n';
  if (text.size() > kLargestFile) {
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
