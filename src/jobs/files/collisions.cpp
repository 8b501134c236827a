#include "jobs/files/collisions.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "io/video.hpp"
#include "jobs/files/paths.hpp"
#include "jobs/files/stretches.hpp"
#include "jobs/video/video_input.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;

/// With its links followed. The folders on its way may not exist yet, as in new/../photo.jpg.
std::string real_name(const std::string& output) {
  std::error_code error;
  const fs::path path = output == "-" ? fs::path() : fs::weakly_canonical(fs::absolute(output), error);
  return path.empty() ? output : path.string();
}

/// Sorted.
std::vector<FileIdentity> inputs_of(std::span<const FileTask> tasks) {
  std::vector<FileIdentity> files;
  std::mutex mutex;
  for_each_stretch(tasks, [&](std::span<const FileTask> stretch) {
    for (const FileTask& task : stretch) {
      const auto file = identity_of(task.input == "-" ? "/dev/stdin" : task.input);
      const std::scoped_lock lock(mutex);
      if (file) files.push_back(*file);
    }
  });
  std::ranges::sort(files);
  return files;
}

/// None if the input cannot be looked at ahead of its turn.
std::optional<cv::Size> size_of(const FileRequest& request, const FileTask& task) {
  if (!can_look_ahead(task.input)) return std::nullopt;
  try {
    return task.video ? VideoInput(task.input, {}, request.read, false).upright_shape().size()
                      : StillReader(task.input, request.read).shape().size();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Adds the file of each page or frame, up to the first that is missing, where the job would stop.
void add_pictures(const FileRequest& request, const FileTask& task, const Template& picture,
                  std::vector<FileIdentity>& files) {
  const Template name = picture.filled(task.fields);
  const cv::Size size =
      name.has("width") || name.has("height") ? size_of(request, task).value_or(cv::Size()) : cv::Size();
  for (int number = 0; number == 0 || name.has("page") || name.has("frame"); ++number) {
    const auto file = identity_of(name.filled(frame_fields(number, size)).text());
    if (!file) return;
    files.push_back(*file);
  }
}

/// Sorted: kernels, tables, lists and further pictures.
std::vector<FileIdentity> side_inputs_of(const FileRequest& request, std::span<const FileTask> tasks) {
  std::vector<std::string> names = files_of(request.recipe->chain());
  names.push_back(request.files_from);
  std::vector<FileIdentity> files;
  for (const Wiring::Picture& picture : request.recipe->wiring().pictures) {
    const bool is_shared = !picture.name.has("name") && !picture.name.has("ext") &&
                           !picture.name.has("width") && !picture.name.has("height");
    for (const FileTask& task : tasks) {
      if (task.action != FileTask::Action::filter) continue;
      add_pictures(request, task, picture.name, files);
      if (is_shared) break;
    }
  }
  for (const std::string& name : names) {
    if (const auto file = identity_of(name)) files.push_back(*file);
  }
  std::ranges::sort(files);
  return files;
}

/// Of the ordinary file that writing to `path` would replace.
std::optional<FileIdentity> replaced_by(const std::string& path) {
  std::error_code error;
  return path != "-" && fs::is_regular_file(path, error) ? identity_of(path) : std::nullopt;
}

bool is_among(const std::optional<FileIdentity>& file, const std::vector<FileIdentity>& files) {
  return file && std::ranges::binary_search(files, *file);
}

struct Claim {
  std::string name;
  /// Null for the table.
  const FileTask* task = nullptr;
  std::size_t output = 0;
  std::string real;
  std::optional<FileIdentity> replaced;
  /// Whether `real` is the name that a video has until it is whole.
  bool is_partial = false;
};

/// Finds where the claims lead. Their folders are few, and in a new one there is nothing to ask about.
void resolve(std::span<Claim> claims) {
  struct Folder {
    std::string real;
    bool is_bare = false;
  };
  std::map<std::string, Folder> folders;
  for (Claim& claim : claims) {
    const std::size_t cut = claim.name.rfind('/') + 1;
    const std::string leaf = claim.name.substr(cut);
    const auto [known, is_new] = folders.try_emplace(claim.name.substr(0, cut));
    Folder& folder = known->second;
    if (is_new) {
      folder.real = fs::path(real_name(known->first + ".")) / "";
      std::error_code error;
      folder.is_bare = fs::is_empty(folder.real, error) || error == std::errc::no_such_file_or_directory;
    }
    claim.real = folder.real + leaf;
    struct stat facts {};
    const bool exists = !folder.is_bare && lstat(claim.real.c_str(), &facts) == 0;
    if (claim.name == "-" || leaf.empty() || leaf == "." || leaf == ".." ||
        (exists && S_ISLNK(facts.st_mode))) {
      claim.real = real_name(claim.name);
      claim.replaced = replaced_by(claim.real);
    } else if (exists && S_ISREG(facts.st_mode)) {
      claim.replaced = FileIdentity{facts.st_dev, facts.st_ino};
    }
  }
}

std::vector<Claim> claims_of(const FileRequest& request, std::span<const FileTask> tasks) {
  std::vector<Claim> claims;
  claims.reserve(tasks.size() + 1);
  if (!request.table.empty()) claims.push_back({request.table});
  for (const FileTask& task : tasks) {
    for (std::size_t output = 0; output < task.outputs.size(); ++output) {
      for (std::string& file : task.outputs[output].files())
        claims.push_back({std::move(file), &task, output});
    }
  }
  for_each_stretch(std::span(claims), resolve);
  for (std::size_t i = 0, count = claims.size(); i < count; ++i) {
    const FileTask* task = claims[i].task;
    if (task == nullptr || task->outputs[claims[i].output].container.empty() || claims[i].name == "-")
      continue;
    Claim claim = claims[i];
    claim.real = real_name(partial_name(claim.real));
    claim.replaced = replaced_by(claim.real);
    claim.is_partial = true;
    claims.push_back(std::move(claim));
  }
  return claims;
}

/// How to tell two outputs of one input apart.
std::string remedy_for(const Wiring::Output& one, const Wiring::Output& other) {
  for (std::size_t i = 0; i < std::min(one.keys.size(), other.keys.size()); ++i) {
    if (one.keys[i] != other.keys[i]) return fmt::format("put {{{}}} into the name", one.keys[i].first);
  }
  return "give each a name of its own";
}

[[noreturn]] void refuse_partial(const Claim& claim, std::string_view what) {
  throw UsageError(fmt::format("{} is written as {} until it is whole, and that is {}; choose another name",
                               claim.name, partial_name(claim.name), what));
}

[[noreturn]] void refuse_shared(const Wiring& wiring, const Claim& one, const Claim& other) {
  if (one.is_partial != other.is_partial) refuse_partial(one.is_partial ? one : other, "another output");
  if (one.task == nullptr || other.task == nullptr) {
    throw UsageError(
        fmt::format("the table and an image would both be written to {}; rename one", other.name));
  }
  const Wiring::Output& first = wiring.outputs[one.output];
  const Wiring::Output& second = wiring.outputs[other.output];
  const Wiring::Output& marked = second.name ? second : first;
  const std::string place = marked.name ? place_of(wiring.chain[marked.step]) + ": " : "";
  const std::string mark = marked.name ? marked_step(wiring.chain, marked.step) : "";
  if (one.task != other.task) {
    const bool lacks_name = marked.name && !marked.name->has("name");
    throw UsageError(fmt::format(
        "{}{} and {} would both be written to {}; {}{}", place, one.task->input, other.task->input,
        other.name, lacks_name ? "put {name} into the name" : "rename one, or run them apart", mark));
  }
  throw UsageError(fmt::format("{}two results of {} would both be written to {}; {}{}",
                               place.empty() ? "-o: " : place, one.task->input, other.name,
                               remedy_for(first, second), mark));
}

}  // namespace

void refuse_collisions(const FileRequest& request, std::span<const FileTask> tasks) {
  std::vector<Claim> claims = claims_of(request, tasks);
  std::ranges::stable_sort(claims, {}, &Claim::real);
  if (const auto twin = std::ranges::adjacent_find(claims, {}, &Claim::real); twin != claims.end()) {
    refuse_shared(request.recipe->wiring(), twin[0], twin[1]);
  }

  std::erase_if(claims, [](const Claim& claim) { return !claim.replaced; });
  if (claims.empty()) return;
  const std::vector<FileIdentity> inputs = inputs_of(tasks);
  const std::vector<FileIdentity> side_inputs = side_inputs_of(request, tasks);
  for (const Claim& claim : claims) {
    if (claim.is_partial && (is_among(claim.replaced, inputs) || is_among(claim.replaced, side_inputs)))
      refuse_partial(claim, "an input");
    if (is_among(claim.replaced, inputs)) {
      throw UsageError(fmt::format("{} is an input, and an input is never overwritten; give {} another place",
                                   claim.name,
                                   claim.task == nullptr                                 ? "--table"
                                   : request.recipe->wiring().outputs[claim.output].name ? "save"
                                                                                         : "-o"));
    }
    if (is_among(claim.replaced, side_inputs)) {
      throw UsageError(fmt::format(
          "writing {} would replace a file which this command reads too; choose another name", claim.name));
    }
  }
}

std::shared_ptr<NameGuard> NameGuard::if_needed(const FileRequest& request, std::span<const FileTask> tasks) {
  const auto is_open = [](const OutputName& output) {
    return output.name.has_fields() && !output.is_foreseen_whole;
  };
  if (std::ranges::none_of(tasks,
                           [&](const FileTask& task) { return std::ranges::any_of(task.outputs, is_open); }))
    return nullptr;
  auto guard = std::make_shared<NameGuard>();
  std::ranges::merge(inputs_of(tasks), side_inputs_of(request, tasks), std::back_inserter(guard->read_));
  for (Claim& claim : claims_of(request, tasks)) guard->claimed_.insert(std::move(claim.real));
  return guard;
}

void NameGuard::claim(const OutputName& output, const std::string& path) {
  if (!output.name.has_fields() || std::ranges::count(output.foreseen, path) > 0) return;
  const std::string real = real_name(path);
  if (is_among(replaced_by(real), read_))
    throw IoError(
        fmt::format("{} is an input, and an input is never overwritten; choose another name than {}", path,
                    output.name.text()));
  const std::scoped_lock lock(mutex_);
  if (!claimed_.insert(real).second) {
    throw IoError(
        fmt::format("two results would both be written to {}; put a separator between the fields of {}", path,
                    output.name.text()));
  }
}

}  // namespace cvocl
