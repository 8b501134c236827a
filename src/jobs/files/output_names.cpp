#include "jobs/files/output_names.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "io/still.hpp"
#include "io/video_format.hpp"
#include "jobs/files/paths.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_format(const FileRequest& request, const FileTask& task) {
  throw UsageError(fmt::format("--format {} contradicts the name {}; leave it out, or change the name",
                               request.format, task.output));
}

/// Unlike in a folder, the format may also be a still's, which takes the first frame.
fs::path single_video_name(const std::string& input, const std::string& format) {
  const bool made_up = is_test_input(input) || is_camera(input);
  fs::path name = video_output_name(made_up ? input.substr(0, input.find(':')) : input, format);
  return format.empty() ? name : name.replace_extension(plain_extension(format));
}

void choose_still_format(const FileRequest& request, FileTask& task) {
  if (!request.format.empty()) {
    task.format = &find_format(request.format);
    const StillFormat* named = format_of_path(task.output);
    if (named != nullptr && named != task.format) refuse_format(request, task);
  } else if (fs::path(task.output).has_extension()) {
    task.format = &find_format(extension_of(task.output));
  }
}

void choose_container(const FileRequest& request, FileTask& task) {
  const std::string asked = plain_extension(request.format);
  const std::string named = extension_of(task.output);
  if (!asked.empty() && asked != named &&
      (is_video_extension(named) || format_of_path(task.output) != nullptr)) {
    refuse_format(request, task);
  }
  std::error_code error;
  const bool is_stream = task.output == "-" || fs::is_other(task.output, error);
  const std::string extension = !asked.empty() ? asked : !named.empty() ? named : is_stream ? "y4m" : "mp4";
  task.format = extension == "gif" ? nullptr : format_of_path("frame." + extension);
  if (task.format == nullptr) task.container = extension;
}

}  // namespace

fs::path still_output_name(const std::string& input, fs::path name, const std::string& asked) {
  const bool named_as_image = format_of_path(input) != nullptr || substitute_format(input) != nullptr;
  if (is_test_input(input)) name = "test.png";
  std::string extension = is_video_extension(asked) ? "" : asked;
  if (extension.empty()) {
    if (format_of_path(name) != nullptr) return name;
    const StillFormat* format = substitute_format(input);
    std::error_code error;
    if (format == nullptr && fs::is_regular_file(input, error)) format = sniff_format(input);
    extension = format != nullptr ? format->extensions.front() : "png";
  }
  if (named_as_image || is_test_input(input)) return name.replace_extension(extension);
  return name += (extension.starts_with('.') ? "" : ".") + extension;
}

fs::path video_output_name(const fs::path& name, const std::string& format) {
  const bool named_as_video = is_video_extension(extension_of(name));
  if (named_as_video && !is_video_extension(format)) return name;
  const bool replace = named_as_video || format_of_path(name) != nullptr;
  fs::path stem = replace ? fs::path(name).replace_extension() : name;
  return stem += "." + (is_video_extension(format) ? plain_extension(format) : "mp4");
}

FileTask plan_single(const FileRequest& request) {
  FileTask task{.input = request.inputs.front(), .output = request.output, .video = request.moving};
  if (request.discard) return task;
  const bool into_folder = names_folder(task.output);
  if (task.input == "-" && into_folder)
    throw UsageError("standard input has no name for a folder; give -o a file name");
  if (task.input == "-" && task.output.empty()) task.output = "-";
  if (into_folder || task.output.empty()) {
    fs::path name = task.video ? single_video_name(task.input, request.format)
                               : still_output_name(task.input, task.input, request.format);
    task.output = into_folder ? task.output / name.filename()
                              : name.replace_extension(request.label + name.extension().string());
  }
  task.video ? choose_container(request, task) : choose_still_format(request, task);
  return task;
}

}  // namespace cvocl
