#pragma once

// Telling videos from stills, without loading either's codecs where a name or a signature is enough.

#include <string>
#include <string_view>

namespace cvocl {

/// For "mp4" or ".MKV".
bool is_video_extension(std::string_view extension);

/// By its first bytes, or else by its name, so that a damaged video fails as one. Nothing is taken from "-".
bool is_video(const std::string& path);

}  // namespace cvocl
