#include "io/libvips.hpp"

#include <algorithm>
#include <mutex>
#include <sstream>

#include "core/error.hpp"

namespace cvocl {
namespace {

thread_local Warnings* collected_warnings = nullptr;

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

void collect_warning(const char*, GLogLevelFlags, const char* message, void*) {
  if (collected_warnings == nullptr) return;
  std::string line = first_line(message);
  if (std::ranges::count(*collected_warnings, line) == 0) collected_warnings->push_back(std::move(line));
}

}  // namespace

void start_codecs() {
  static std::once_flag once;
  std::call_once(once, [] {
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, collect_warning, nullptr);
    if (VIPS_INIT("cvocl") != 0) throw IoError("libvips does not start: " + take_vips_error());
    // No file is read twice, so cached operations would only hold on to memory and descriptors.
    vips_cache_set_max(0);
    // libvips only feeds the codecs, which are serial; cvocl runs several of them at once.
    vips_concurrency_set(1);
  });
}

std::string take_vips_error() {
  const std::unique_ptr<char, decltype(&g_free)> buffer(vips_error_buffer_copy(), g_free);
  std::istringstream lines(buffer.get());
  for (std::string line; std::getline(lines, line);) {
    // All threads share the buffer, and the HEIF loader leaves this there for sound files too.
    if (line.find(": bad seek to ") == std::string::npos) return line;
  }
  return "the codec gave no reason";
}

CodecWarnings::CodecWarnings(Warnings& into) {
  collected_warnings = &into;
}

CodecWarnings::~CodecWarnings() {
  collected_warnings = nullptr;
}

VipsBandFormat band_format(Depth depth) {
  return depth == Depth::u8    ? VIPS_FORMAT_UCHAR
         : depth == Depth::u16 ? VIPS_FORMAT_USHORT
                               : VIPS_FORMAT_FLOAT;
}

}  // namespace cvocl
