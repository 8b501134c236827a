#pragma once

// The names and formats of videos' outputs.

#include <filesystem>

#include "pipeline/files/file_plan.hpp"

namespace cvocl {

/// A video's name keeps its extension, unless `format` names another container.
std::filesystem::path video_output_name(const std::filesystem::path& name, const std::string& format);

/// For a request's one input. Throws UsageError.
FileTask plan_video(const FileRequest& request);

}  // namespace cvocl
