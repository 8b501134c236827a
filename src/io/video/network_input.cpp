#include "io/video/network_input.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "io/names.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

bool is_multipart(const Connection& connection) {
  return lower_case(connection.property("mime_type")).starts_with("multipart/");
}

void copy_bytes(Connection& connection, int descriptor) {
  constexpr std::int64_t kMostOfNoLength = 1 << 30;
  const std::int64_t most = std::max(avio_size(connection.io()), kMostOfNoLength);
  std::array<unsigned char, 1 << 16> block{};
  while (avio_tell(connection.io()) <= most) {
    connection.renew();
    const int size = avio_read(connection.io(), block.data(), block.size());
    if (size < 0 && connection.cause_of(size) == AVERROR_EOF) return;
    connection.check(size);
    errno = ENOSPC;
    if (write(descriptor, block.data(), size) != size)
      connection.fail("there is no room for a copy in /tmp: " + reason_for(AVERROR(errno)));
  }
  connection.fail("it states no length and is over 1 GiB; download it first");
}

/// "https://example.com:443"
std::string origin_of(std::string_view address) {
  // As HLS names an encrypted part.
  if (address.starts_with("crypto+") || address.starts_with("crypto:")) address.remove_prefix(7);
  std::array<char, 16> scheme{};
  std::array<char, 1024> host{};
  int port = -1;
  av_url_split(scheme.data(), scheme.size(), nullptr, 0, host.data(), host.size(), &port, nullptr, 0,
               std::string(address).c_str());
  if (port < 0) port = std::string_view(scheme.data()) == "https" ? 443 : 80;
  return lower_case(fmt::format("{}://{}:{}", scheme.data(), host.data(), port));
}

/// A server may name a stream after what it was asked.
void remove_secret_tags(AVDictionary*& tags, const Url& url) {
  AVDictionary* kept = nullptr;
  for (const AVDictionaryEntry* tag = nullptr;
       (tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;) {
    const std::string text = fmt::format("{} {}", tag->key, tag->value);
    const auto holds_secret = [&](const std::string& secret) {
      return text.find("://") != std::string::npos ||
             (secret.size() > 2 && text.find(secret) != std::string::npos);
    };
    if (std::ranges::none_of(url.secrets, holds_secret)) av_dict_set(&kept, tag->key, tag->value, 0);
  }
  av_dict_free(&tags);
  tags = kept;
}

}  // namespace

NetworkInput::NetworkInput(const Url& url, std::function<bool()> stopping)
    : connection_(url, Connection::Way::in, std::move(stopping)) {
  if (url.scheme == "rtsp") format_ = av_find_input_format("rtsp");
  AVIOContext* bytes = format_ == nullptr ? open_bytes() : nullptr;
  AVFormatContext* context = avformat_alloc_context();
  context->pb = bytes;
  context->opaque = this;
  open_io_ = std::exchange(context->io_open, [](AVFormatContext* of, auto... arguments) {
    return static_cast<NetworkInput*>(of->opaque)->open_part(of, arguments...);
  });
  connection_.govern(*context);
  refuse_formats(*context, url.is_http() ? "concat,dash,imf,sdp" : "concat,dash,hls,imf,sdp");
  AVDictionary* options = nullptr;
  // Over UDP, a large frame tends to lose packets.
  av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);
  const int result = avformat_open_input(&context, url.address.c_str(), format_, &options);
  av_dict_free(&options);
  check(result);
  context_.reset(context);

  is_live_ = may_be_live();
  has_times_ = !is_live_ || !(has_format("mpjpeg") || has_format("jpeg_pipe") ||
                              (format_->flags & AVFMT_NOTIMESTAMPS) != 0);
  if (is_live_) context->max_analyze_duration = AV_TIME_BASE / 2;
  connection_.renew();
  if (has_times_) check(avformat_find_stream_info(context, nullptr));
  if (url.is_http() && context->duration > 0 && !is_multipart(connection_)) is_live_ = false;
  // Sound or padding must not hide that the picture has stopped.
  if (is_live_) connection_.renew_only_when_told();
  remove_secret_tags(context->metadata, url);
  for (AVStream* stream : std::span(context->streams, context->nb_streams))
    remove_secret_tags(stream->metadata, url);
  connection_.renew();
}

NetworkInput::~NetworkInput() {
  connection_.hang_up();
}

AVIOContext* NetworkInput::open_bytes() {
  AVIOContext* bytes = connection_.open();
  if (is_multipart(connection_)) {
    format_ = av_find_input_format("mpjpeg");
    return bytes;
  }
  const Url& url = connection_.url();
  check(av_probe_input_buffer2(bytes, &format_, url.file_name.c_str(), nullptr, 0, 0));
  if (!url.is_http() || avio_size(bytes) < 0) return bytes;
  if (bytes->seekable != 0) {
    av_opt_set(bytes, "reconnect", url.settings.reconnect > 0 ? "1" : "0", AV_OPT_SEARCH_CHILDREN);
    return bytes;
  }
  // An MP4's index may be at its end.
  if (!std::string_view(format_->name).starts_with("mov,")) return bytes;
  std::FILE* file = std::tmpfile();
  if (file == nullptr) connection_.fail("there is no room for a copy in /tmp: " + reason_for(AVERROR(errno)));
  copy_.reset(file, [](std::FILE* open) { std::fclose(open); });
  copy_bytes(connection_, fileno(file));
  check(avio_open(&bytes, fmt::format("file:/proc/self/fd/{}", fileno(file)).c_str(), AVIO_FLAG_READ));
  copy_io_.reset(bytes);
  return bytes;
}

int NetworkInput::open_part(AVFormatContext* context, AVIOContext** io, const char* address, int flags,
                            AVDictionary** options) {
  const std::string origin = origin_of(address);
  if (!is_playlist() || (origin != origin_of(connection_.url().address) &&
                         origin != origin_of(connection_.property("location")))) {
    missing_part_ = kPointsElsewhere;
    return AVERROR(EPERM);
  }
  AVDictionary* own = nullptr;
  connection_.add_options(options != nullptr ? *options : own);
  // A live playlist may be there still when its picture has stopped.
  if (!context_ || !is_live_) connection_.renew();
  const int result = open_io_(context, io, address, flags, options != nullptr ? options : &own);
  av_dict_free(&own);
  if (result < 0) missing_part_ = "a part of its playlist is missing: " + connection_.reason(result);
  return result;
}

bool NetworkInput::may_be_live() const {
  const Url& url = connection_.url();
  if (!url.is_http() || is_multipart(connection_)) return true;
  if (is_playlist()) return context_->duration <= 0;
  // Files, too, may come with no length. Streams use these containers.
  constexpr std::array kOfFiles{"avi", "gif", "m4v", "mkv", "mov", "mp4", "mpg", "nut", "webm", "y4m"};
  return avio_size(connection_.io()) < 0 && !connection_.property("mime_type").starts_with("image/") &&
         std::ranges::count(kOfFiles, extension_of(url.file_name)) == 0;
}

bool NetworkInput::is_endless() const {
  return (has_format("rtsp") || has_format("mpjpeg")) && context_->duration <= 0;
}

int NetworkInput::read(AVPacket& packet) {
  if (!is_live_) connection_.renew();
  const int result = av_read_frame(context_.get(), &packet);
  if (result >= 0) {
    const AVCodecParameters& track = *context_->streams[packet.stream_index]->codecpar;
    if (track.codec_type == AVMEDIA_TYPE_VIDEO) connection_.renew();
    if (has_format("rtsp")) mark_sound_from_rtp(packet, track);
    // A live playlist goes on without it.
    if (is_live_) missing_part_.clear();
    return result;
  }
  return missing_part_.empty() ? connection_.cause_of(result) : AVERROR(EIO);
}

std::string NetworkInput::reason(int code) const {
  return missing_part_.empty() ? connection_.reason(code) : missing_part_;
}

void NetworkInput::check(int result) const {
  if (result < 0) connection_.fail(reason(result));
}

void download_url(const Url& url, int descriptor) {
  Connection connection(url, Connection::Way::in, url.settings.stopping);
  connection.open();
  if (is_multipart(connection))
    connection.fail("it is named as a picture, and sends a stream; end the URL with #stream");
  copy_bytes(connection, descriptor);
}

}  // namespace cvocl::video
