#pragma once

// Which file becomes which. Planning writes nothing.

#include <string>
#include <vector>

#include "io/still_format.hpp"

namespace cvocl {

struct FileRequest {
  /// Files, folders, "-" or "test:WxH".
  std::vector<std::string> inputs;
  /// A file that lists more inputs; "-" is standard input.
  std::string files_from;
  /// A file or a folder. If empty, the one input's output goes beside it as STEM.LABEL.EXT.
  std::string output;
  std::string label;
  /// Whether there are no outputs at all.
  bool discard = false;
  /// An extension for all outputs.
  std::string format;
  bool skip_existing = false;
  /// From 1.
  int shard_index = 1;
  int shard_count = 1;
  /// Whether the one input is taken as moving pictures.
  bool moving = false;
};

struct FileTask {
  enum class Action { filter, skip, fail };

  std::string input;
  /// Empty where nothing is written.
  std::string output;
  /// Null for the input's own.
  const StillFormat* format = nullptr;
  Action action = Action::filter;
  /// Why it is skipped or fails.
  std::string reason;
  /// Whether it is for run_video, and the extension that names the output's container if that is a video too.
  bool video = false;
  std::string container;
};

/// Whether a request names a folder, a list or several inputs, and not one image.
bool is_batch(const FileRequest& request);

/// Every file of the request's shard, in an order that is the same on all machines. Throws UsageError if two
/// inputs map to one output, or an output is an input.
std::vector<FileTask> plan_files(const FileRequest& request);

}  // namespace cvocl
