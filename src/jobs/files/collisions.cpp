#include "jobs/files/collisions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/video.hpp"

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
  for (const FileTask& task : tasks) {
    if (const auto file = identity_of(task.input == "-" ? "/dev/stdin" : task.input)) files.push_back(*file);
  }
  std::ranges::sort(files);
  return files;
}

/// Sorted: kernels, tables, lists and further pictures.
std::vector<FileIdentity> side_inputs_of(const FileRequest& request, std::span<const FileTask> tasks) {
  std::vector<std::string> names = files_of(request.recipe->chain());
  names.push_back(request.files_from);
  for (const Wiring::Picture& picture : request.recipe->wiring().pictures) {
    for (const FileTask& task :
         tasks.first(picture.name.has_fields() ? tasks.size() : std::min<std::size_t>(tasks.size(), 1))) {
      names.push_back(picture.name.filled(task.fields).filled({{"page", "0"}, {"frame", "0"}}).text());
    }
  }
  std::vector<FileIdentity> files;
  for (const std::string& name : names) {
    if (const auto file = identity_of(name)) files.push_back(*file);
  }
  std::ranges::sort(files);
  return files;
}

bool is_among(const std::string& path, const std::vector<FileIdentity>& files) {
  std::error_code error;
  const auto file = path == "-" ? std::nullopt : identity_of(path);
  return file && fs::is_regular_file(path, error) && std::ranges::binary_search(files, *file);
}

struct Claim {
  std::string real;
  std::string name;
  /// Null for the table.
  const FileTask* task = nullptr;
  std::size_t output = 0;
};

/// How to tell two outputs of one input apart.
std::string remedy_for(const Wiring::Output& one, const Wiring::Output& other) {
  for (std::size_t i = 0; i < std::min(one.keys.size(), other.keys.size()); ++i) {
    if (one.keys[i] != other.keys[i]) return fmt::format("put {{{}}} into the name", one.keys[i].first);
  }
  return "give each a name of its own";
}

[[noreturn]] void refuse_shared(const Wiring& wiring, const Claim& one, const Claim& other) {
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
  std::vector<Claim> claims;
  if (!request.table.empty()) claims.push_back({real_name(request.table), request.table});
  for (const FileTask& task : tasks) {
    for (std::size_t output = 0; output < task.outputs.size(); ++output) {
      for (const std::string& file : task.outputs[output].files())
        claims.push_back({real_name(file), file, &task, output});
    }
  }
  std::ranges::stable_sort(claims, {}, &Claim::real);
  if (const auto twin = std::ranges::adjacent_find(claims, {}, &Claim::real); twin != claims.end()) {
    refuse_shared(request.recipe->wiring(), twin[0], twin[1]);
  }

  const std::vector<FileIdentity> inputs = inputs_of(tasks);
  const std::vector<FileIdentity> side_inputs = side_inputs_of(request, tasks);
  for (const Claim& claim : claims) {
    if (claim.task != nullptr && claim.task->video && is_among(partial_name(claim.real), inputs)) {
      throw UsageError(
          fmt::format("{} is written as {} until it is whole, and that is an input; give -o another name",
                      claim.name, partial_name(claim.name)));
    }
    if (is_among(claim.real, inputs)) {
      throw UsageError(fmt::format("{} is an input, and an input is never overwritten; give {} another place",
                                   claim.name,
                                   claim.task == nullptr                                 ? "--table"
                                   : request.recipe->wiring().outputs[claim.output].name ? "save"
                                                                                         : "-o"));
    }
    if (is_among(claim.real, side_inputs)) {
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
  if (!request.table.empty()) guard->claimed_.insert(real_name(request.table));
  for (const FileTask& task : tasks) {
    for (const OutputName& output : task.outputs) {
      for (const std::string& file : output.files()) guard->claimed_.insert(real_name(file));
    }
  }
  return guard;
}

void NameGuard::claim(const OutputName& output, const std::string& path) {
  if (!output.name.has_fields() || std::ranges::count(output.foreseen, path) > 0) return;
  const std::string real = real_name(path);
  if (is_among(real, read_))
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
