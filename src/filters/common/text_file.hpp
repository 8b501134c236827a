#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cvocl {

/// Reads a file that a chain names, with no byte order mark and with plain spacing. Throws UsageError
/// for one that is missing, is not text or is over the limit; `way_out` ends that last message.
std::string read_text_file(const std::string& path, std::size_t most_mebibytes, std::string_view way_out);

/// With \n for each \r\n and \r, and a space for each no-break space, which comes with text from web pages.
std::string with_plain_spacing(std::string text);

}  // namespace cvocl
