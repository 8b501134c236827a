#include "jobs/video/video_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <opencv2/core.hpp>
#include <utility>

#include "codecs/jpeg/header.hpp"
#include "core/error.hpp"
#include "filters/yuv.hpp"
#include "io/interrupt.hpp"
#include "io/joined_metadata.hpp"
#include "io/jpeg_bytes.hpp"
#include "io/metadata_changes.hpp"
#include "io/url.hpp"
#include "io/video_format.hpp"
#include "jobs/files/still_stack.hpp"
#include "runtime/executor.hpp"

namespace cvocl {
namespace {

/// Keeps a frame that starts exactly at the limit out, whatever the rounding.
constexpr double kInstant = 1e-6;

constexpr double kStillFps = 30;

bool needs_video_reader(const std::string& input) {
  if (is_test_input(input)) return false;
  std::error_code error;
  // A named pipe cannot be looked into, and a GIF keeps its timing this way.
  return is_video(input) || std::filesystem::is_other(input, error) || extension_of(input) == "gif" ||
         is_animated_png(input);
}

bool is_plain_jpeg(std::span<const unsigned char> file, const Shape& shape) {
  const auto parsed = jpeg::parse_header(file);
  const auto* header = std::get_if<jpeg::Header>(&parsed);
  if (header == nullptr || header->size != shape.size() || header->components != shape.channels) return false;
  // FFmpeg judges a frame that is cut short.
  const std::string_view scan(reinterpret_cast<const char*>(header->scan.data()), header->scan.size());
  return scan.rfind("\xFF\xD9") != std::string_view::npos;
}

}  // namespace

struct VideoInput::FilledBuffers {
  std::mutex mutex;
  /// By address.
  std::map<const void*, std::size_t> steps;
};

VideoInput::VideoInput(const std::string& input, const VideoSettings& settings, const ReadOptions& read,
                       bool keep_tracks, std::shared_ptr<StillStack> joined)
    : settings_(settings), camera_(is_camera(input)), joined_(std::move(joined)) {
  VideoReadRequest request{input,        {}, keep_tracks, read.max_pixels, [this] { return stopping(); },
                           is_plain_jpeg};
  request.url = find_url(input);
  if (settings.size && !camera_) {
    throw UsageError("--size chooses a camera's mode; to scale " + input +
                     ", start the chain with resize:WxH");
  }
  const bool is_for_stills = read.pages != cv::Range::all() || read.level > 0 || read.labels;
  if (is_for_stills && (camera_ || needs_video_reader(input))) {
    throw UsageError("--pages, --level and --labels are for stills; for the first frames of " + input +
                     ", write --frames N");
  }
  if (camera_ && (settings.start || settings.end))
    throw UsageError("--start and --end cut a clip, and " + input + " is a camera; --duration stops it");
  try {
    if (camera_) {
      const Camera camera = find_camera(input);
      request.path = camera.device();
      request.camera = choose_mode(camera, settings.size, settings.fps);
      reader_ = video_module().read(request);
    } else if (joined_) {
      still_.metadata = joined_->metadata();
      schedule(input, joined_->shape(), joined_->page_count(), {});
    } else if (needs_video_reader(input)) {
      open_clip(std::move(request));
    } else {
      open_still(input, read, keep_tracks || settings != VideoSettings());
    }
  } catch (const IoError&) {
    throw_if_interrupted();
    throw;
  }
  if (reader_) facts_ = reader_->facts();
  loops_ = settings.loop && (reader_ || schedule_) && !facts_.is_live;
  open_ended_ = facts_.is_live || loops_for_ever() || (!reader_ && !schedule_ && settings.realtime);

  if (facts_.mirrored) upright_ = parse_chain("flip:h");
  if (facts_.degrees != 0) upright_.push_back(parse_chain(fmt::format("rotate:{}", facts_.degrees)).front());
  const Graph turning = bind_graph(
      std::make_shared<const Wiring>(wire(upright_)), facts_.layout.picture, {}, Phase::first_frame,
      {.signal = {facts_.primaries, facts_.transfer, facts_.peak_light, facts_.field_order}});
  upright_shape_ = turning.result();
  if (reader_) still_.metadata = metadata_stating(turning.signals.back());
  if (facts_.is_live || settings.realtime) {
    pacer_ =
        std::make_unique<Pacer>([this] { return read_frame(); }, camera_          ? Pacer::Clock::source
                                                                 : facts_.is_live ? Pacer::Clock::bursts
                                                                                  : Pacer::Clock::stamps);
  }
}

VideoInput::~VideoInput() {
  come_to_rest();
}

void VideoInput::open_clip(VideoReadRequest request) {
  std::error_code error;
  if (settings_.loop && (request.path == "-" || std::filesystem::is_other(request.path, error))) {
    throw UsageError(fmt::format("--loop reads a clip again, which {} does not allow; name a file",
                                 input_title(request.path)));
  }
  request.start = settings_.start.value_or(0);
  request.end = settings_.end;
  // Known beforehand, it also ends the chapters and subtitles.
  if (settings_.duration && !settings_.loop && request.url == nullptr)
    request.end = std::min(request.start + *settings_.duration, request.end.value_or(HUGE_VAL));
  request.loop = settings_.loop;
  request.fps = settings_.fps;
  reader_ = video_module().read(request);
}

void VideoInput::schedule(const std::string& input, const Shape& shape, int pages,
                          const std::vector<int>& delays_ms) {
  schedule_.emplace(input, pages, delays_ms, kStillFps, settings_);
  facts_ = {{shape}, schedule_->rate(), schedule_->frames()};
}

void VideoInput::open_still(const std::string& input, const ReadOptions& read, bool may_move) {
  ReadOptions of_colours = read;
  of_colours.independent_channels = false;
  auto file = std::make_unique<StillReader>(input, of_colours);
  file->read(still_.pixels);
  still_ = {still_.pixels, file->metadata(), file->page_count(), file->warnings()};
  if (const std::vector<int> delays = frame_delays(still_.metadata);
      may_move && still_.page_count > 1 && std::ssize(delays) >= still_.page_count) {
    animation_ = std::move(file);
    return schedule(input, Shape::of(still_.pixels), still_.page_count, delays);
  }
  if (settings_.start || settings_.end) {
    throw UsageError(
        fmt::format("--start and --end cut a clip, and {} is a still; --duration repeats it, and "
                    "--pages chooses among pages",
                    input_title(input)));
  }
  filled_ = std::make_shared<FilledBuffers>();
  facts_ = {{Shape::of(still_.pixels)}, settings_.fps.value_or(kStillFps)};
  if (!settings_.frames && !settings_.duration && !settings_.realtime) facts_.frames = 1;
}

std::optional<std::size_t> VideoInput::frame_count() const {
  std::optional<std::size_t> count = facts_.frames;
  const auto limit = [&](std::size_t most) { count = std::min(count.value_or(most), most); };
  if (settings_.frames) limit(*settings_.frames);
  if (settings_.duration)
    limit(static_cast<std::size_t>(std::ceil((*settings_.duration - kInstant) * facts_.fps)));
  return count;
}

std::optional<double> VideoInput::stored_white() const {
  const std::optional<YuvFormat>& yuv = facts_.layout.yuv;
  return yuv ? std::optional<double>((1 << yuv->bits) - 1) : std::nullopt;
}

bool VideoInput::is_untouched_in(const Graph& graph, Value value) const {
  const std::vector<const Node*> path = graph.path_to(value);
  // A step that leaves the first of the joined files alone may have work on another, as may one with a
  // survey.
  return !joined_ && !graph.awaited_survey() && upright_.empty() &&
         (path.empty() ? value : path.front()->input) == 0 &&
         std::ranges::all_of(path, [](const Node* node) { return node->stage.is_identity; });
}

bool VideoInput::stopping() const {
  return stopped_ || interrupt_requested();
}

bool VideoInput::is_past_limit(std::size_t number, double seconds) const {
  return (settings_.frames && number >= std::size_t(*settings_.frames)) ||
         (settings_.duration && number > 0 && seconds >= *settings_.duration - kInstant);
}

Frame VideoInput::repeat_still() {
  const Stamp stamp{static_cast<std::int64_t>(read_), 1, read_ / facts_.fps};
  // Filters leave their input alone, so a buffer is filled once and the rate is the device's, not memcpy's.
  // The first row shows whether an address has since been given to other memory.
  const auto fill = [picture = still_.pixels, filled = filled_](cv::Mat& pixels) {
    std::unique_lock lock(filled->mutex);
    const bool known = std::exchange(filled->steps[pixels.data], pixels.step) == pixels.step;
    lock.unlock();
    const bool blank = cv::countNonZero(picture.row(0).reshape(1)) == 0;
    if (!known || blank || std::memcmp(pixels.data, picture.data, picture.cols * picture.elemSize()) != 0) {
      picture.copyTo(pixels);
    }
  };
  return {facts_.layout.picture, {static_cast<int>(read_), static_cast<float>(stamp.seconds)}, fill, stamp};
}

Frame VideoInput::next_page() {
  const Stamp stamp = schedule_->stamp_of(read_);
  const FrameTime time{static_cast<int>(read_), static_cast<float>(stamp.seconds)};
  if (joined_) {
    joined_->seek(schedule_->page_of(read_));
    return {joined_->shape(), time, joined_->reading(), stamp};
  }
  cv::Mat page;
  animation_->seek(schedule_->page_of(read_));
  animation_->read(page);
  return {Shape::of(page), time, [page](cv::Mat& pixels) { page.copyTo(pixels); }, stamp};
}

std::string VideoInput::joined_file_of(int frame) const {
  return joined_ ? joined_->joined_file_of(schedule_->page_of(frame)) : "";
}

std::optional<Frame> VideoInput::read_frame() {
  // A live source's limits count the frames that are taken from it.
  if (stopping() || (!facts_.is_live && is_past_limit(read_, 0))) return std::nullopt;
  if (!reader_ && facts_.frames == read_) return std::nullopt;
  std::optional<Frame> frame = reader_ ? reader_->next() : schedule_ ? next_page() : repeat_still();
  read_to_end_ = !frame && !stopping();
  if (!frame || (!facts_.is_live && is_past_limit(read_, stamp_of(*frame).seconds))) return std::nullopt;
  ++read_;
  return frame;
}

std::optional<Frame> VideoInput::next() {
  if (!pacer_) return read_frame();
  if (facts_.is_live && is_past_limit(given_, 0)) return std::nullopt;
  std::optional<Frame> frame = pacer_->next();
  if (!frame) return frame;
  if (given_ == 0) first_seconds_ = stamp_of(*frame).seconds;
  if (facts_.is_live && is_past_limit(given_, stamp_of(*frame).seconds - first_seconds_)) return std::nullopt;
  const int previous = given_++ == 0 ? (facts_.is_live ? frame->time.frame - 1 : -1) : last_number_;
  last_number_ = frame->time.frame;
  if (!was_paused_.exchange(false)) dropped_ += last_number_ - previous - 1;
  return frame;
}

void VideoInput::convert(const Frame& frame, cv::Mat& rgb) const {
  const auto& [shape, yuv] = facts_.layout;
  rgb.create(shape.size(), shape.cv_type());
  // libjpeg's pixels are those of the device's decoder.
  if (frame.jpeg) {
    if (!decode_jpeg(*frame.jpeg, rgb)) damaged_ = frame.time.frame;
    return;
  }
  if (yuv && !frame.planes[0].empty()) return yuv_to_rgb(frame.planes, *yuv, rgb);
  thread_local cv::Mat stored;
  if (yuv) stored.create(frame.shape.size(), frame.shape.cv_type());
  frame.fill(yuv ? stored : rgb);
  if (yuv) yuv_to_rgb(stored, *yuv, rgb);
}

void VideoInput::unpack(const Frame& frame, cv::Mat& picture) const {
  if (schedule_) return frame.fill(picture);
  if (!reader_) return still_.pixels.copyTo(picture);
  thread_local cv::Mat unturned;
  cv::Mat& rgb = upright_.empty() ? picture : unturned;
  convert(frame, rgb);
  if (upright_.empty()) return;
  Ports ports{{{rgb}}, {{picture}}};
  make_executor(Backend::cpu, bind_chain(upright_, facts_.layout.picture), nullptr)->run(ports);
  picture = ports.outputs.front().host;
}

Warnings VideoInput::warnings() const {
  Warnings warnings = reader_ ? reader_->warnings() : joined_ ? joined_->warnings() : still_.warnings;
  if (damaged_ >= 0)
    warnings.push_back(fmt::format("damaged frames were patched, such as frame {}", damaged_.load()));
  return warnings;
}

void VideoInput::pause(bool paused) {
  if (paused && facts_.is_live) was_paused_ = true;
  if (pacer_) pacer_->pause(paused);
}

void VideoInput::stop() {
  stopped_ = true;
  if (pacer_) pacer_->stop();
}

bool VideoInput::come_to_rest() {
  if (pacer_) stop();
  pacer_.reset();
  return read_to_end_;
}

}  // namespace cvocl
