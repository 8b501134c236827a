#pragma once

#include "io/video/demuxer.hpp"

namespace cvocl::video {

class Reader final : public VideoReader {
 public:
  explicit Reader(const VideoReadRequest& request);

  std::optional<Frame> next() override;
  [[nodiscard]] const VideoFacts& facts() const override { return facts_; }
  [[nodiscard]] Warnings warnings() const override;
  void drop_tracks() override { demuxer_.drop_tracks(); }

  Demuxer& demuxer() { return demuxer_; }
  /// The first frame's format and tags, without its pixels.
  [[nodiscard]] const AVFrame& model() const { return *model_; }
  [[nodiscard]] AVRational frame_rate() const { return frame_rate_; }
  [[nodiscard]] AVRational pixel_aspect() const { return pixel_aspect_; }

 private:
  /// A frame that is decoded, or one of MJPEG that is left for later. At the end it has neither.
  struct Stored {
    Picture picture;
    JpegBytes jpeg;
    /// Its timestamp and its length.
    std::int64_t ticks = 0;
    std::int64_t length_ticks = 0;
  };
  struct LateDecoder;

  Stored read();
  [[nodiscard]] JpegBytes plain_jpeg(const AVPacket& packet) const;
  void look_for_jpeg_frames();
  void read_orientation();
  Stamp stamp(const Stored& frame);

  Demuxer demuxer_;
  Codec decoder_;
  decltype(VideoReadRequest::is_plain_jpeg) is_plain_jpeg_;
  std::shared_ptr<LateDecoder> late_decoder_;
  /// The last that the decoder was given.
  Packet packet_;
  Stored first_;
  Picture model_;
  VideoFacts facts_;
  AVRational frame_rate_{};
  AVRational pixel_aspect_{};
  int frames_ = 0;
  std::int64_t first_ticks_ = 0;
  Stamp previous_;
  /// Added to the timestamps that follow a jump back.
  std::int64_t rejoin_ = 0;
  int damaged_ = 0;
  bool last_was_damaged_ = false;
  bool resized_ = false;
};

}  // namespace cvocl::video
