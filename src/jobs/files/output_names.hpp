#pragma once

// The names and formats of outputs.

#include <filesystem>
#include <string>

#include "jobs/files/file_plan.hpp"

namespace cvocl {

/// `name` with the extension that `input`'s result gets. `asked` is that of --format, or empty.
std::filesystem::path still_output_name(const std::string& input, std::filesystem::path name,
                                        const std::string& asked);

/// A video's name keeps its extension, unless `format` names another container.
std::filesystem::path video_output_name(const std::filesystem::path& name, const std::string& format);

/// For a request's one input. Throws UsageError.
FileTask plan_single(const FileRequest& request);

}  // namespace cvocl
