#pragma once

#include <cstdio>

#include "io/video/connection.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {

/// The packets of one connection to a URL. Failures are IoError.
class NetworkInput {
 public:
  NetworkInput(const Url& url, std::function<bool()> stopping);
  ~NetworkInput();
  NetworkInput(const NetworkInput&) = delete;
  NetworkInput& operator=(const NetworkInput&) = delete;

  [[nodiscard]] AVFormatContext& context() const { return *context_; }
  /// Whether it is no file, so that frames come as they happen.
  [[nodiscard]] bool is_live() const { return is_live_; }
  /// Whether its frames say when they are. Those of an MJPEG camera do not.
  [[nodiscard]] bool has_times() const { return has_times_; }
  /// Whether it is of a kind that never ends on purpose.
  [[nodiscard]] bool is_endless() const;
  [[nodiscard]] bool is_playlist() const { return has_format("hls"); }

  void stop_when(std::function<bool()> stopping) { connection_.stop_when(std::move(stopping)); }
  /// As av_read_frame.
  int read(AVPacket& packet);
  [[nodiscard]] std::string reason(int code) const;

 private:
  [[nodiscard]] bool has_format(std::string_view name) const { return format_->name == name; }
  AVIOContext* open_bytes();
  int open_part(AVFormatContext* context, AVIOContext** io, const char* address, int flags,
                AVDictionary** options);
  [[nodiscard]] bool may_be_live() const;
  void check(int result) const;

  Connection connection_;
  InputFormatPointer format_ = nullptr;
  /// Of a file that has to be read out of order, from a server that cannot do that.
  std::shared_ptr<std::FILE> copy_;
  Owned<AVIOContext, avio_closep> copy_io_;
  decltype(AVFormatContext::io_open) open_io_ = nullptr;
  Owned<AVFormatContext, avformat_close_input> context_;
  bool is_live_ = true;
  bool has_times_ = true;
  /// Why a part of a playlist could not be opened.
  std::string missing_part_;
};

/// Writes all the bytes behind a URL to a file.
void download_url(const Url& url, int descriptor);

}  // namespace cvocl::video
