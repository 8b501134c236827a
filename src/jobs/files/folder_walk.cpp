#include "jobs/files/folder_walk.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "io/interrupt.hpp"
#include "io/still.hpp"
#include "io/video_format.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;
using Action = FileTask::Action;

bool is_litter(std::string_view name) {
  constexpr std::array kNames{".DS_Store", "__MACOSX",    ".AppleDouble", "Thumbs.db",  "desktop.ini",
                              "@eaDir",    ".thumbnails", ".git",         "lost+found", "$RECYCLE.BIN"};
  return name.starts_with("._") || name.starts_with(".Trash") || name.starts_with(".cvocl-") ||
         std::ranges::count(kNames, name) > 0;
}

/// Both paths are canonical.
bool is_within(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(inner, outer).in2 == outer.end();
}

FileTask not_filtered(const fs::path& path, Action action, std::string reason) {
  return {.input = path, .action = action, .reason = std::move(reason)};
}

struct Walk {
  /// The canonical folders to leave out.
  std::vector<fs::path> excluded;
  const std::function<void(FileTask, const fs::path&)>& found;
  /// The canonical folders on the way down.
  std::vector<fs::path> trail;

  void enter(const fs::path& folder, const fs::path& relative) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (!error &&
        std::ranges::any_of(excluded, [&](const fs::path& other) { return is_within(real, other); }))
      return;
    if (!error && std::ranges::any_of(trail, [&](const fs::path& above) { return is_within(above, real); })) {
      return found(not_filtered(folder, Action::skip, "a link that leads in a circle"), relative);
    }
    // Most listings tell each entry's kind, which spares asking for it.
    std::vector<std::pair<std::string, fs::file_type>> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::end(entry);
         entry.increment(error)) {
      std::error_code unknown;
      entries.emplace_back(entry->path().filename(), entry->is_regular_file(unknown)
                                                         ? fs::file_type::regular
                                                         : entry->status(unknown).type());
    }
    if (error) {
      return found(
          not_filtered(folder, Action::fail, "cannot read " + folder.string() + ": " + error.message()),
          relative);
    }
    std::ranges::sort(entries);
    trail.push_back(real);
    for (const auto& [name, type] : entries) {
      throw_if_interrupted();
      const fs::path path = folder / name;
      if (!is_litter(name) && type == fs::file_type::directory) {
        enter(path, relative / name);
      } else {
        found(classify_file(path, type), relative / name);
      }
    }
    trail.pop_back();
  }
};

}  // namespace

FileTask classify_file(const fs::path& path, fs::file_type type) {
  if (is_litter(path.filename().string())) return not_filtered(path, Action::skip, "system litter");
  if (fs::is_other(fs::file_status(type))) return not_filtered(path, Action::skip, "not an ordinary file");
  if (format_of_path(path) != nullptr || substitute_format(path) != nullptr) return {.input = path};
  if (is_video(path)) return {.input = path, .video = true};
  const StillFormat* format = sniff_format(path);
  // Cameras' raw files are TIFFs by their first bytes, but libvips would read only the preview in them.
  if (format == nullptr || (format->name == "TIFF" && path.has_extension())) {
    return not_filtered(path, Action::skip, "not an image");
  }
  return {.input = path};
}

void walk_folder(const fs::path& root, const std::vector<fs::path>& output_folders,
                 const std::function<void(FileTask, const fs::path&)>& found) {
  std::error_code error;
  std::vector<fs::path> excluded;
  for (const fs::path& folder : output_folders) {
    const fs::path real = fs::canonical(folder, error);
    if (!is_within(fs::canonical(root, error), real)) excluded.push_back(real);
  }
  Walk{excluded, found}.enter(root, {});
}

}  // namespace cvocl
