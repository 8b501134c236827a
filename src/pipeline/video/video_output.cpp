#include "pipeline/video/video_output.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "filters/yuv.hpp"
#include "io/output_file.hpp"

namespace cvocl {
namespace {

bool swaps_rows_and_columns(const ParsedChain& chain, const Footage& footage) {
  double degrees = footage.facts().degrees;
  for (const Link& link : chain) degrees += link.filter.name == "rotate" ? link.args.real("degrees") : 0;
  return std::lround(degrees / 90) % 2 != 0;
}

cv::Mat flattened(const cv::Mat& picture, const std::array<int, 3>& background) {
  const Shape shape = Shape::of(picture);
  std::vector<cv::Mat> channels;
  cv::split(picture, channels);
  cv::Mat cover;
  channels.back().convertTo(cover, CV_32F, 1 / shape.white());
  channels.pop_back();
  for (int c = 0; c < 3; ++c) {
    const double behind = background[c] * shape.level();
    cv::Mat above;
    channels[c].convertTo(above, CV_32F, 1, -behind);
    cv::Mat(above.mul(cover)).convertTo(channels[c], picture.depth(), 1, behind);
  }
  cv::Mat result;
  cv::merge(channels, result);
  return result;
}

}  // namespace

cv::Mat conformed(const cv::Mat& picture, const Shape& shape, const std::array<int, 3>& background) {
  cv::Mat result = picture;
  const auto change = [&](const auto& operation) {
    cv::Mat next;
    operation(next);
    result = next;
  };
  if (result.size() != shape.size()) {
    // Area averaging is slow, and is needed only where linear sampling would skip pixels.
    const int method = result.cols > 2 * shape.width ? cv::INTER_AREA : cv::INTER_LINEAR;
    change([&](cv::Mat& to) { cv::resize(result, to, shape.size(), 0, 0, method); });
  }
  if (result.channels() == 2) {
    change([&](cv::Mat& to) {
      to.create(result.size(), CV_MAKETYPE(result.depth(), 4));
      cv::mixChannels(result, to, std::vector{0, 0, 0, 1, 0, 2, 1, 3});
    });
  }
  if (result.channels() == 4 && !shape.has_alpha()) result = flattened(result, background);
  if (result.channels() != shape.channels) {
    const int from_gray = shape.has_alpha() ? cv::COLOR_GRAY2RGBA : cv::COLOR_GRAY2RGB;
    const int from_colour = shape.has_alpha() ? cv::COLOR_RGB2RGBA : cv::COLOR_RGB2GRAY;
    change([&](cv::Mat& to) { cv::cvtColor(result, to, result.channels() == 1 ? from_gray : from_colour); });
  }
  if (result.depth() != shape.cv_depth()) {
    change([&](cv::Mat& to) {
      result.convertTo(to, shape.cv_depth(), shape.white() / Shape::of(result).white());
    });
  }
  return result;
}

VideoOutput::VideoOutput(const FileJob& job, const FileTask& task, Footage& footage, const Shape& result)
    : job_(job), task_(task), footage_(footage) {
  if (task.container.empty()) return;
  const auto is_copy = [](const Link& link) { return link.filter.name == "copy"; };
  Shape picture = result.has_alpha() ? result.as_colour() : result;
  if (picture.depth == Depth::f32) picture.depth = Depth::u16;
  writer_ = video_module().write(
      {.path = task.output,
       .descriptor = standard_output(),
       .format = task.container,
       .codec = job.video.codec,
       .quality = job.write.quality,
       .strip = job.write.strip,
       .picture = picture,
       .transposed = swaps_rows_and_columns(*job.chain, footage),
       .unchanged = footage.upright_links().empty() && std::ranges::all_of(*job.chain, is_copy),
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
  const auto add_warnings = [&](const Warnings& more) {
    result.warnings.insert(result.warnings.end(), more.begin(), more.end());
  };
  if (!result.failure)
    add_warnings(footage_.reader() != nullptr ? footage_.reader()->warnings() : footage_.still().warnings);
  try {
    if (!first_picture_.empty() && !result.failure) {
      if (footage_.frame_count() != 1 && !footage_.is_open_ended()) {
        result.warnings.push_back(
            "only the first frame is written to an image; .mp4, .mkv and .gif hold them all");
      }
      WriteOptions options = job_.write;
      options.format = task_.format;
      add_warnings(write_still(task_.output, first_picture_, footage_.still().metadata, options));
      video.file = task_.output;
    }
    if (!writer_) return;
    video.encoding = writer_->encoding();
    add_warnings(writer_->warnings());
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
