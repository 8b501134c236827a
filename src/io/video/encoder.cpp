#include "io/video/encoder.hpp"

#include <algorithm>

#include "io/video/codec_choice.hpp"
#include "io/video/compression.hpp"
#include "io/video/pixels.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

bool is_y4m(const AVOutputFormat& container) {
  return container.video_codec == AV_CODEC_ID_WRAPPED_AVFRAME;
}

class Chooser {
 public:
  Chooser(const VideoWriteRequest& request, const AVOutputFormat& container, Reader* source,
          Warnings& warnings)
      : request_(request),
        container_(container),
        source_(source),
        warnings_(warnings),
        codec_(&choose_codec(request, container, source)),
        source_yuv_(source != nullptr ? source->facts().layout.yuv : std::nullopt) {
    const int kinds = avcodec_descriptor_get(codec_->id)->props;
    lossless_ = request.quality == 100 || (!is_y4m(container) && (kinds & AV_CODEC_PROP_LOSSY) == 0) ||
                codec_->id == AV_CODEC_ID_FFV1;
    const bool rgb = lossless_ && !(request.unchanged && source_yuv_) && request.picture.depth == Depth::u8;
    if (const AVCodec* twin = avcodec_find_encoder_by_name("libx264rgb");
        rgb && twin != nullptr && std::string_view(codec_->name) == "libx264") {
      codec_ = twin;
    }
  }

  Encoder open() {
    context_.reset(avcodec_alloc_context3(codec_));
    set_pixel_format();
    set_colours();
    set_geometry();
    set_timing();
    set_compression(*context_, request_, lossless_,
                    source_ != nullptr && !request_.is_bt709 ? source_->light_levels() : LightLevels());
    context_->thread_count = 0;
    if ((container_.flags & AVFMT_GLOBALHEADER) != 0) context_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    take_logged_error();
    check<UsageError>(avcodec_open2(context_.get(), codec_, nullptr),
                      fmt::format("{} cannot encode {}x{} {}; try another --codec", codec_->name,
                                  context_->width, context_->height, av_get_pix_fmt_name(context_->pix_fmt)));
    const PixelLayout layout = delivery();
    return {std::move(context_), layout};
  }

 private:
  /// Lossless output holds the filter's own RGB, or the planes that no filter touched.
  [[nodiscard]] AVPixelFormat ideal_format() const {
    const Shape& picture = request_.picture;
    const bool y4m = is_y4m(container_);
    if (source_yuv_ && request_.unchanged && (lossless_ || y4m)) return format_of({picture, source_yuv_});
    if (y4m && picture.channels == 1 && source_ != nullptr && !source_->facts().layout.picture.has_colour()) {
      return format_of({picture});
    }
    if (lossless_ && !y4m) return format_of({picture});
    YuvFormat yuv = y4m ? source_yuv_.value_or(YuvFormat()) : YuvFormat();
    if (lossless_) yuv.shift_x = yuv.shift_y = 0;
    yuv.bits = picture.depth == Depth::u8 ? 8 : std::max(10, source_yuv_ ? source_yuv_->bits : 0);
    if (picture.has_alpha() && !y4m) return yuv.bits > 8 ? AV_PIX_FMT_YUVA420P10 : AV_PIX_FMT_YUVA420P;
    return format_of({picture, yuv});
  }

  void set_pixel_format() {
    const AVPixelFormat ideal = ideal_format();
    // libswscale makes no palette.
    std::vector<AVPixelFormat> offered = offers_of(*codec_).pixel_formats;
    std::erase(offered, AV_PIX_FMT_PAL8);
    offered.push_back(AV_PIX_FMT_NONE);
    const AVPixelFormat format =
        offered.size() == 1
            ? ideal
            : avcodec_find_best_pix_fmt_of_list(offered.data(), ideal, has_alpha(ideal) ? 1 : 0, nullptr);
    context_->pix_fmt = format;
    const int source_bits = source_ != nullptr ? bits_of(AVPixelFormat(source_->model().format)) : 16;
    if (bits_of(ideal) > 8 &&
        bits_of(format) < (source_bits > 8 ? std::min(source_bits, bits_of(ideal)) : 9)) {
      warnings_.push_back(
          fmt::format("{} holds only {} bits; --codec ffv1 in .mkv holds 16", codec_->name, bits_of(format)));
    }
    if (lossless_ && is_yuv(format) && !(request_.unchanged && format == ideal)) {
      warnings_.emplace_back("colours are rounded to YUV; --codec ffv1 in .mkv keeps every bit");
    }
  }

  void set_colours() {
    AVCodecContext& to = *context_;
    // Y4M has no tag for the matrix, and its readers assume BT.601.
    to.colorspace = is_y4m(container_) ? AVCOL_SPC_UNSPECIFIED : AVCOL_SPC_BT709;
    to.color_range = AVCOL_RANGE_MPEG;
    if (source_ != nullptr) {
      const AVFrame& from = source_->model();
      to.color_primaries = from.color_primaries;
      to.color_trc = from.color_trc;
      if (from.color_primaries == AVCOL_PRI_BT2020) to.colorspace = AVCOL_SPC_BT2020_NCL;
      if (is_yuv(AVPixelFormat(from.format))) {
        // Players guess a missing matrix from the size, which would be wrong for an HD webcam.
        const bool camera = source_->demuxer().is_camera();
        to.colorspace =
            camera && from.colorspace == AVCOL_SPC_UNSPECIFIED ? AVCOL_SPC_SMPTE170M : from.colorspace;
        to.chroma_sample_location = from.chroma_location;
        if (!camera)
          to.color_range = source_yuv_ && source_yuv_->full_range ? AVCOL_RANGE_JPEG : from.color_range;
      }
    }
    if (request_.is_bt709) {
      to.color_primaries = AVCOL_PRI_BT709;
      to.color_trc = AVCOL_TRC_BT709;
      to.colorspace = AVCOL_SPC_BT709;
      to.color_range = AVCOL_RANGE_MPEG;
    }
    if (codec_->id == AV_CODEC_ID_MJPEG) {
      to.color_range = AVCOL_RANGE_JPEG;
      to.colorspace = AVCOL_SPC_BT470BG;
    } else if (!is_yuv(to.pix_fmt)) {
      to.color_range = AVCOL_RANGE_JPEG;
      to.colorspace =
          av_pix_fmt_desc_get(to.pix_fmt)->nb_components >= 3 ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
    }
  }

  void set_geometry() {
    const Shape& picture = request_.picture;
    const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(context_->pix_fmt);
    const bool needs_even = is_any(codec_->id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1,
                                                AV_CODEC_ID_PRORES, AV_CODEC_ID_MSMPEG4V3, AV_CODEC_ID_WMV2});
    context_->width = picture.width + (needs_even && format.log2_chroma_w > 0 ? picture.width % 2 : 0);
    context_->height = picture.height + (needs_even && format.log2_chroma_h > 0 ? picture.height % 2 : 0);
    if (cv::Size(context_->width, context_->height) != picture.size()) {
      warnings_.push_back(fmt::format(
          "{} needs even sizes, so {}x{} is padded to {}x{}; .webm and --quality 100 keep the size",
          avcodec_get_name(codec_->id), picture.width, picture.height, context_->width, context_->height));
    }
    if (source_ == nullptr) return;
    const AVRational aspect = source_->pixel_aspect();
    context_->sample_aspect_ratio = request_.transposed && aspect.num > 0 ? av_inv_q(aspect) : aspect;
    const FieldOrder fields = source_->facts().field_order;
    if (fields == FieldOrder::progressive) return;
    context_->field_order = request_.progressive ? AV_FIELD_PROGRESSIVE
                            : (fields == FieldOrder::top_first) != request_.swaps_fields ? AV_FIELD_TT
                                                                                         : AV_FIELD_BB;
    // H.264 needs whole rows of chroma in each field.
    const bool codes_fields =
        codec_->id == AV_CODEC_ID_H264
            ? context_->height % (2 << format.log2_chroma_h) == 0
            : !is_any(codec_->id, {AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MSMPEG4V3,
                                   AV_CODEC_ID_WMV2, AV_CODEC_ID_FLV1});
    if (request_.progressive) return;
    if (codes_fields) {
      context_->flags |= AV_CODEC_FLAG_INTERLACED_DCT;
    } else if (codec_->id == AV_CODEC_ID_H264) {
      warnings_.push_back(
          fmt::format("H.264 holds fields only at a height that 4 divides, so at {} players may "
                      "show combs; start the chain with deinterlace",
                      context_->height));
    }
  }

  void set_timing() {
    context_->framerate = source_ != nullptr ? source_->frame_rate() : av_d2q(request_.fps, 100'000);
    const bool counts_frames =
        is_any<std::string_view>(container_.name, {"yuv4mpegpipe", "avi", "mxf", "ogg"}) ||
        is_any(codec_->id, {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_THEORA});
    context_->time_base =
        source_ == nullptr || counts_frames ? av_inv_q(context_->framerate) : source_->time_base();
    if (codec_->id == AV_CODEC_ID_MPEG4 && context_->time_base.den > 65535) context_->time_base = {1, 60000};
  }

  [[nodiscard]] PixelLayout delivery() const {
    Picture model(av_frame_alloc());
    model->width = request_.picture.width;
    model->height = request_.picture.height;
    model->format = context_->pix_fmt;
    model->colorspace = context_->colorspace;
    model->color_range = context_->color_range;
    PixelLayout layout = layout_for(*model);
    layout.picture = request_.picture;
    if (layout.yuv)
      layout.yuv->interlaced = context_->field_order == AV_FIELD_TT || context_->field_order == AV_FIELD_BB;
    if (layout.picture.has_alpha() && !has_alpha(context_->pix_fmt)) layout.picture.channels = 3;
    return layout;
  }

  const VideoWriteRequest& request_;
  const AVOutputFormat& container_;
  Reader* source_;
  Warnings& warnings_;
  const AVCodec* codec_;
  std::optional<YuvFormat> source_yuv_;
  bool lossless_ = false;
  Codec context_;
};

}  // namespace

Encoder open_encoder(const VideoWriteRequest& request, const AVOutputFormat& container, Reader* source,
                     Warnings& warnings) {
  return Chooser(request, container, source, warnings).open();
}

}  // namespace cvocl::video
