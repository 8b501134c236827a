#include "io/video/libav.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

#include <fmt/ranges.h>

#include <array>
#include <atomic>
#include <utility>

namespace cvocl::video {
namespace {

thread_local std::string logged_error;
std::atomic<bool> log_is_withheld = false;

void remember(void* /*context*/, int level, const char* format, va_list arguments) {
  if ((level & 0xff) > AV_LOG_ERROR || !logged_error.empty()) return;
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  logged_error = text.data();
  logged_error.erase(logged_error.find_last_not_of(".\n ") + 1);
}

}  // namespace

void capture_log() {
  av_log_set_callback(remember);
}

std::string take_logged_error() {
  return std::exchange(logged_error, {});
}

void withhold_log() {
  log_is_withheld = true;
}

void refuse_formats(AVFormatContext& context, const char* names) {
  std::vector<std::string_view> others;
  void* place = nullptr;
  while (const AVInputFormat* format = av_demuxer_iterate(&place)) {
    if (av_match_name(format->name, names) == 0) others.emplace_back(format->name);
  }
  av_opt_set(&context, "format_whitelist", fmt::format("{}", fmt::join(others, ",")).c_str(), 0);
}

std::string reason_for(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(code, text.data(), text.size());
  const std::string detail = take_logged_error();
  if (detail.find("not on whitelist") != std::string::npos) return kPointsElsewhere;
  return detail.empty() || log_is_withheld ? text.data() : fmt::format("{} ({})", text.data(), detail);
}

Codec open_decoder(const AVStream& stream, int threads, std::string_view action) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVCodec* codec = avcodec_find_decoder(id);
  // Only libvpx reads the alpha that WebM stores beside the picture.
  if (av_dict_get(stream.metadata, "alpha_mode", nullptr, 0) != nullptr &&
      (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9)) {
    const AVCodec* vpx = avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    if (vpx != nullptr) codec = vpx;
  }
  if (codec == nullptr) {
    throw IoError(fmt::format("{}: this FFmpeg has no decoder for {}", action, avcodec_get_name(id)));
  }
  Codec decoder(avcodec_alloc_context3(codec));
  check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), action);
  decoder->pkt_timebase = stream.time_base;
  decoder->thread_count = threads;
  check(avcodec_open2(decoder.get(), codec, nullptr), action);
  return decoder;
}

}  // namespace cvocl::video
