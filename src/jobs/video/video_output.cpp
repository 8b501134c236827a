#include "jobs/video/video_output.hpp"

#include <algorithm>
#include <cmath>

#include "filters/yuv.hpp"
#include "io/output_file.hpp"
#include "jobs/video/conform.hpp"

namespace cvocl {
namespace {

bool swaps_rows_and_columns(const ParsedChain& chain, const VideoInput& footage) {
  double degrees = footage.facts().degrees;
  for (const Link& link : chain) degrees += link.filter.name == "rotate" ? link.args.real("degrees") : 0;
  return std::lround(degrees / 90) % 2 != 0;
}

}  // namespace

VideoOutput::VideoOutput(const FileJob& job, const FileTask& task, VideoInput& footage, const Shape& result)
    : job_(job), task_(task), footage_(footage) {
  if (task.container.empty()) return;
  Shape picture = result.has_alpha() ? result.as_colour() : result;
  if (picture.depth == Depth::f32) picture.depth = Depth::u16;
  writer_ = video_module().write({.path = task.output,
                                  .descriptor = standard_output(),
                                  .format = task.container,
                                  .codec = job.video.codec,
                                  .quality = job.write.quality,
                                  .strip = job.write.strip,
                                  .picture = picture,
                                  .transposed = swaps_rows_and_columns(*job.chain, footage),
                                  .unchanged = footage.is_untouched_by(*job.chain),
                                  .fps = footage.facts().fps,
                                  .live = footage.drops_frames()},
                                 footage.reader());
}

void VideoOutput::write_stored(const Frame& frame, const cv::Mat& pixels) {
  writer_->write(stamp_of(frame), pixels);
}

void VideoOutput::write_picture(const Frame& frame, const cv::Mat& picture) {
  if (task_.format != nullptr && first_picture_.empty()) {
    first_picture_ = picture.clone();
    footage_.stop();
  }
  if (!writer_) return;
  const auto& [shape, yuv] = writer_->layout();
  const cv::Mat fitted = conformed(picture, shape, job_.write.background);
  if (yuv) rgb_to_yuv(fitted, *yuv, planes_);
  write_stored(frame, yuv ? planes_ : fitted);
}

void VideoOutput::finish(FileResult& result) {
  using enum VideoWriter::Ending;
  VideoResult& video = result.video.value();
  const bool read_to_end = footage_.come_to_rest();
  if (!result.failure)
    add_warnings(result.warnings,
                 footage_.reader() != nullptr ? footage_.reader()->warnings() : footage_.still().warnings);
  try {
    if (!first_picture_.empty() && !result.failure) {
      if (footage_.frame_count() != 1 && !footage_.is_open_ended()) {
        result.warnings.emplace_back(
            "only the first frame is written to an image; .mp4, .mkv and .gif hold them all");
      }
      WriteOptions options = job_.write;
      options.format = task_.format;
      add_warnings(result.warnings,
                   write_still(task_.output, first_picture_, footage_.still().metadata, options));
      video.file = task_.output;
    }
    if (!writer_) return;
    video.encoding = writer_->encoding();
    add_warnings(result.warnings, writer_->warnings());
    // A recording is as whole as it will ever be.
    const bool unfinished = (result.failure || video.interrupted) && !footage_.is_open_ended();
    video.file = writer_->finish(unfinished ? abandoned : read_to_end ? whole : stopped);
  } catch (const IoError&) {
    if (!result.failure) result.failure = std::current_exception();
    try {
      if (writer_) video.file = writer_->finish(abandoned);
    } catch (const IoError&) {
      video.file.clear();
    }
  }
}

}  // namespace cvocl
