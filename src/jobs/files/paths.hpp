#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cvocl {

bool is_folder(const std::string& path);

/// Whether an output is a folder, or is to become one.
bool names_folder(const std::string& output);

/// Whether an input can be opened ahead of its turn. A pipe can be read only once.
bool can_look_ahead(const std::string& input);

/// Whether an output is there already, as a file.
bool is_written(const std::string& output);

/// Absolute, with no "." or "..", and with its links as they are.
std::filesystem::path full_path(const std::string& path);

/// The deepest folder that holds them all.
std::filesystem::path common_folder(const std::vector<std::string>& paths);

/// One name a line, or names ended by zero bytes as from `find -print0`. Throws IoError.
std::vector<std::string> read_list(const std::string& path);

}  // namespace cvocl
