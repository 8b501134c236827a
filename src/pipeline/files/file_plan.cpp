#include "pipeline/files/file_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <numeric>
#include <sstream>

#include "core/error.hpp"
#include "io/still.hpp"
#include "io/video.hpp"
#include "io/video_format.hpp"
#include "pipeline/files/folder_walk.hpp"
#include "pipeline/files/video_plan.hpp"
#include "pipeline/host.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;
using Action = FileTask::Action;

bool is_folder(const std::string& path) {
  std::error_code error;
  return path != "-" && fs::is_directory(path, error);
}

/// One name a line, or names ended by zero bytes as from `find -print0`.
std::vector<std::string> read_list(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (path != "-" && (!file || is_folder(path))) {
    throw IoError(fmt::format("cannot read the list {}: {}", path,
                              std::generic_category().message(file ? EISDIR : errno)));
  }
  std::stringstream text;
  text << (path == "-" ? std::cin : file).rdbuf();
  if (text.view().starts_with("\xFF\xFE") || text.view().starts_with("\xFE\xFF")) {
    throw IoError(fmt::format("the list {} is in UTF-16; save it as UTF-8", path));
  }
  if (text.view().starts_with("\xEF\xBB\xBF")) text.ignore(3);
  const char separator = text.view().find('\0') == std::string::npos ? '\n' : '\0';
  std::vector<std::string> names;
  for (std::string name; std::getline(text, name, separator);) {
    if (separator == '\n' && name.ends_with('\r')) name.pop_back();
    if (!name.empty()) names.push_back(name == "-" || name.starts_with("test:") ? "./" + name : name);
  }
  return names;
}

fs::path full_path(const std::string& path) {
  return fs::absolute(path).lexically_normal();
}

/// The deepest folder that holds them all.
fs::path common_folder(const std::vector<std::string>& paths) {
  fs::path common = full_path(paths.front()).parent_path();
  for (const std::string& path : paths) {
    while (*full_path(path).lexically_relative(common).begin() == "..") common = common.parent_path();
  }
  return common;
}

/// The name of an input's output, before any folder or label is added.
fs::path output_name(const std::string& input, fs::path name, const FileRequest& request) {
  const bool named_as_image = format_of_path(input) != nullptr || substitute_format(input) != nullptr;
  if (input.starts_with("test:")) name = "test.png";
  std::string extension = is_video_extension(request.format) ? "" : request.format;
  if (extension.empty()) {
    if (format_of_path(name) != nullptr) return name;
    const StillFormat* format = substitute_format(input);
    std::error_code error;
    if (format == nullptr && fs::is_regular_file(input, error)) format = sniff_format(input);
    extension = format != nullptr ? format->extensions.front() : "png";
  }
  if (named_as_image || input.starts_with("test:")) return name.replace_extension(extension);
  return name += (extension.starts_with('.') ? "" : ".") + extension;
}

FileTask plan_single(const FileRequest& request) {
  if (request.moving) return plan_video(request);
  FileTask task{.input = request.inputs.front(), .output = request.output};
  if (request.discard) return task;
  if (request.output.ends_with('/') || is_folder(request.output)) {
    if (task.input == "-") throw UsageError("standard input has no name for a folder; give -o a file name");
    task.output = request.output / output_name(task.input, fs::path(task.input).filename(), request);
  } else if (request.output.empty() && task.input == "-") {
    task.output = "-";
  } else if (request.output.empty()) {
    fs::path beside = output_name(task.input, task.input, request);
    task.output = beside.replace_extension(request.label + beside.extension().string());
  }

  task.format = format_of_path(task.output);
  if (!request.format.empty()) {
    const StillFormat& asked = find_format(request.format);
    if (task.format != nullptr && task.format != &asked) {
      throw UsageError(fmt::format("--format {} contradicts the name {}; leave it out, or change the name",
                                   request.format, task.output));
    }
    task.format = &asked;
  } else if (fs::path(task.output).has_extension()) {
    task.format = &find_format(extension_of(task.output));
  }
  return task;
}

std::vector<FileTask> plan_batch(const FileRequest& request) {
  if (!request.discard) {
    if (request.output.empty() || request.output == "-") {
      throw UsageError("a folder or several inputs need -o FOLDER/ for the results, or --discard");
    }
    const bool names_folder = request.output.ends_with('/') || is_folder(request.output);
    if (!names_folder && (identity_of(request.output) || std::ranges::none_of(request.inputs, is_folder)) &&
        (identity_of(request.output) || format_of_path(request.output) != nullptr ||
         is_video_extension(extension_of(request.output)))) {
      throw UsageError(fmt::format(
          "-o {} names a file, but several images need a folder; end its name with /", request.output));
    }
  }

  std::vector<FileTask> tasks;
  const auto add = [&](FileTask task, const fs::path& relative) {
    if (task.video && !request.discard) {
      task.output = request.output / video_output_name(relative, request.format);
      task.container = extension_of(task.output);
    } else if (task.action == Action::filter && !request.discard) {
      task.output = request.output / output_name(task.input, relative, request);
      task.format = format_of_path(task.output);
    }
    tasks.push_back(std::move(task));
  };
  const auto add_input = [&](const std::string& input, const fs::path& name, const fs::path& folder_name) {
    if (input == "-") throw UsageError("- must be the only input");
    if (is_folder(input)) {
      walk_folder(input, request.output, [&](FileTask task, const fs::path& relative) {
        add(std::move(task), folder_name / relative);
      });
    } else {
      // A name that leads nowhere fails when it is read.
      add(identity_of(input) ? classify_file(input) : FileTask{.input = input}, name);
    }
  };
  for (const std::string& input : request.inputs) add_input(input, fs::path(input).filename(), {});
  if (request.files_from.empty()) return tasks;
  const std::vector<std::string> listed = read_list(request.files_from);
  if (listed.empty()) return tasks;
  const fs::path common = common_folder(listed);
  for (const std::string& input : listed) {
    const fs::path relative = full_path(input).lexically_relative(common);
    add_input(input, relative, relative == "." ? "" : relative);
  }
  return tasks;
}

/// Drops the repeats of a file that was named twice.
void refuse_shared_outputs(std::vector<FileTask>& tasks) {
  std::vector<FileTask*> by_output;
  for (FileTask& task : tasks) {
    if (!task.output.empty()) by_output.push_back(&task);
  }
  std::ranges::stable_sort(by_output, {}, &FileTask::output);
  const FileTask* first = nullptr;
  for (FileTask* task : by_output) {
    if (first == nullptr || first->output != task->output) {
      first = task;
    } else if (full_path(first->input) == full_path(task->input)) {
      task->input.clear();
    } else {
      throw UsageError(fmt::format("{} and {} would both be written to {}; rename one, or run them apart",
                                   first->input, task->input, task->output));
    }
  }
  std::erase_if(tasks, [](const FileTask& task) { return task.input.empty(); });
}

void refuse_overwriting_inputs(const std::vector<FileTask>& tasks) {
  std::vector<FileIdentity> inputs;
  for (const FileTask& task : tasks) {
    if (const auto input = identity_of(task.input == "-" ? "/dev/stdin" : task.input))
      inputs.push_back(*input);
  }
  std::ranges::sort(inputs);
  for (const FileTask& task : tasks) {
    // The folders on its way may not exist yet, as in new/../photo.jpg.
    std::error_code error;
    const bool is_file = !task.output.empty() && task.output != "-";
    const fs::path path = is_file ? fs::weakly_canonical(fs::absolute(task.output), error) : fs::path();
    const auto partial = is_file && task.video ? identity_of(partial_name(path)) : std::nullopt;
    if (partial && std::ranges::binary_search(inputs, *partial)) {
      throw UsageError(
          fmt::format("{} is written as {} until it is whole, and that is an input; give -o another name",
                      task.output, partial_name(task.output)));
    }
    const auto output = identity_of(path);
    if (output && fs::is_regular_file(path, error) && std::ranges::binary_search(inputs, *output)) {
      throw UsageError(fmt::format("{} is an input, and an input is never overwritten; give -o another place",
                                   task.output));
    }
  }
}

/// Deals out the images in turn, and apart from them the other files, so that litter cannot shift an image.
void keep_shard(std::vector<FileTask>& tasks, const FileRequest& request) {
  std::size_t images = 0;
  std::size_t others = 0;
  for (FileTask& task : tasks) {
    const std::size_t number = task.action == Action::filter ? images++ : others++;
    if (static_cast<int>(number % request.shard_count) != request.shard_index - 1) task.input.clear();
  }
  std::erase_if(tasks, [](const FileTask& task) { return task.input.empty(); });
}

}  // namespace

bool is_batch(const FileRequest& request) {
  return request.inputs.size() != 1 || !request.files_from.empty() || is_folder(request.inputs.front());
}

std::vector<FileTask> plan_files(const FileRequest& request) {
  if (std::ranges::count(request.inputs, "") > 0) throw UsageError("an input's name is empty");
  if (!request.format.empty() && !is_video_extension(request.format)) find_format(request.format);
  std::vector<FileTask> tasks = is_batch(request) ? plan_batch(request) : std::vector{plan_single(request)};
  refuse_shared_outputs(tasks);
  refuse_overwriting_inputs(tasks);
  keep_shard(tasks, request);
  for (FileTask& task : tasks) {
    std::error_code error;
    if (request.skip_existing && task.output != "-" && fs::is_regular_file(task.output, error)) {
      task.action = Action::skip;
      task.reason = "its output exists";
    }
  }
  return tasks;
}

}  // namespace cvocl
