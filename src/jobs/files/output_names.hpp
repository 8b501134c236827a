#pragma once

// The names and formats of outputs.

#include <filesystem>
#include <string>

#include "jobs/files/file_plan.hpp"

namespace cvocl {

/// Gives a task its fields and outputs. `relative` is the input's path below its folder, in a batch. Throws
/// UsageError.
void name_outputs(const FileRequest& request, const std::optional<std::filesystem::path>& relative,
                  FileTask& task);

/// Fills in OutputName::foreseen, from the input's header. An input that cannot be read fails in its turn.
void foresee_outputs(const FileRequest& request, FileTask& task);

}  // namespace cvocl
