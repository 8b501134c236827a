#include "jobs/files/file_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "io/still.hpp"
#include "io/video.hpp"
#include "io/video_format.hpp"
#include "jobs/files/folder_walk.hpp"
#include "jobs/files/output_names.hpp"
#include "jobs/files/paths.hpp"
#include "runtime/host.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;
using Action = FileTask::Action;

std::vector<FileTask> plan_batch(const FileRequest& request) {
  if (!request.discard) {
    if (request.output.empty() || request.output == "-") {
      throw UsageError(
          "a folder or several inputs need -o FOLDER/ for the results, or --discard; one result is named "
          "with -o FILE");
    }
    const bool looks_like_file =
        format_of_path(request.output) != nullptr || is_video_extension(extension_of(request.output));
    if (!names_folder(request.output) &&
        (identity_of(request.output) ||
         (looks_like_file && std::ranges::none_of(request.inputs, is_folder)))) {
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
      task.output = request.output / still_output_name(task.input, relative, request.format);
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
