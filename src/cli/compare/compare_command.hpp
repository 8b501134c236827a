#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"

namespace cvocl::cli {

/// A frame of a video, to be compared in the input's place.
struct ComparedFrame {
  cv::Mat pixels;
  /// What is known of the other frames: text to go above the tables, and additions to the JSON.
  std::string text;
  std::function<void(nlohmann::ordered_json&)> amend;
};

/// --compare on one still image or test picture.
ExitStatus compare_command(const Options& options, const ComparedFrame* frame = nullptr);

}  // namespace cvocl::cli
