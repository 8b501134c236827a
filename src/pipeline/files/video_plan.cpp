#include "pipeline/files/video_plan.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "io/video_format.hpp"

namespace cvocl {

namespace fs = std::filesystem;

fs::path video_output_name(const fs::path& name, const std::string& format) {
  const bool named_as_video = is_video_extension(extension_of(name));
  if (named_as_video && !is_video_extension(format)) return name;
  const bool replace = named_as_video || format_of_path(name) != nullptr;
  fs::path stem = replace ? fs::path(name).replace_extension() : name;
  return stem += "." + (is_video_extension(format) ? extension_of("video." + format) : "mp4");
}

FileTask plan_video(const FileRequest& request) {
  FileTask task{.input = request.inputs.front(), .output = request.output, .video = true};
  if (request.discard) return task;
  const std::string asked = request.format.empty() ? "" : extension_of("video." + request.format);
  std::error_code error;
  const bool into_folder =
      task.output.ends_with('/') || (task.output != "-" && fs::is_directory(task.output, error));
  if (task.input == "-" && into_folder)
    throw UsageError("standard input has no name for a folder; give -o a file name");
  if (task.input == "-" && task.output.empty()) task.output = "-";
  if (into_folder || task.output.empty()) {
    const bool made_up = task.input.starts_with("test:") || task.input.starts_with("cam:");
    fs::path name =
        video_output_name(made_up ? task.input.substr(0, task.input.find(':')) : task.input, asked);
    if (!asked.empty()) name.replace_extension(asked);
    task.output = into_folder ? task.output / name.filename()
                              : name.replace_extension(request.label + name.extension().string());
  }

  const std::string named = extension_of(task.output);
  if (!asked.empty() && asked != named &&
      (is_video_extension(named) || format_of_path(task.output) != nullptr)) {
    throw UsageError(fmt::format("--format {} contradicts the name {}; leave it out, or change the name",
                                 request.format, task.output));
  }
  const bool is_stream = task.output == "-" || fs::is_other(task.output, error);
  const std::string extension = !asked.empty() ? asked : !named.empty() ? named : is_stream ? "y4m" : "mp4";
  task.format = extension == "gif" ? nullptr : format_of_path("frame." + extension);
  if (task.format == nullptr) task.container = extension;
  return task;
}

}  // namespace cvocl
