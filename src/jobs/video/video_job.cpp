#include "jobs/video/video_job.hpp"

#include <algorithm>

#include "filters/yuv.hpp"
#include "io/interrupt.hpp"
#include "jobs/stopwatch.hpp"
#include "jobs/video/stream.hpp"
#include "jobs/video/video_output.hpp"

namespace cvocl {
namespace {

/// The user's chain between the stages that come from the input's and the output's formats.
struct Route {
  ParsedChain chain;
  std::size_t first_user_stage = 0;
  /// Whether the chain takes frames as they are stored, and whether it gives them so.
  bool takes_stored = false;
  bool gives_stored = false;
};

Route route_for(const FileJob& job, const VideoInput& footage, const Shape& result,
                const PixelLayout* output) {
  // OpenCV has no kernels for most of these conversions, so there they stay outside the chain, on the host.
  if (job.run.backend == Backend::umat) return {*job.chain, 0, footage.reader() == nullptr};
  const PixelLayout& input = footage.facts().layout;
  if (footage.is_untouched_by(*job.chain) && output != nullptr && *output == input) {
    return {*job.chain, 0, true, true};
  }
  Route route{footage.upright_links(), 0, true};
  if (input.yuv) route.chain.insert(route.chain.begin(), {yuv_to_rgb_filter(input.picture, *input.yuv)});
  route.first_user_stage = route.chain.size();
  route.chain.insert(route.chain.end(), job.chain->begin(), job.chain->end());
  if (output != nullptr && output->yuv && !result.has_alpha()) {
    if (result.depth == Depth::f32) route.chain.push_back(parse_chain("depth:16").front());
    route.chain.push_back({rgb_to_yuv_filter(*output->yuv)});
    route.gives_stored = true;
  }
  return route;
}

/// Both ends of the stream.
class Ends final : public FrameSource, public FrameSink {
 public:
  Ends(VideoInput& footage, VideoOutput& output, const Route& route)
      : footage_(footage), output_(output), route_(route) {}

  [[nodiscard]] Shape shape() const {
    return route_.takes_stored ? stored_shape(footage_.facts().layout) : footage_.upright_shape();
  }

  std::optional<Frame> next() override {
    std::optional<Frame> frame = footage_.next();
    if (!frame || route_.takes_stored) return frame;
    return Frame{shape(), frame->time,
                 [this, stored = *frame](cv::Mat& pixels) { footage_.unpack(stored, pixels); }, frame->tag};
  }

  void write(const Frame& frame, const cv::Mat& pixels) override {
    const Stopwatch clock;
    route_.gives_stored ? output_.write_stored(frame, pixels) : output_.write_picture(frame, pixels);
    write_seconds += clock.seconds();
  }

  double write_seconds = 0;

 private:
  VideoInput& footage_;
  VideoOutput& output_;
  const Route& route_;
};

int workers_for(const FileJob& job, const FileTask& task, const VideoInput& footage) {
  if (task.format != nullptr) return 1;
  // More frames in flight would only add to the lag.
  if (footage.drops_frames()) return job.jobs.value_or(1);
  // On an H200, three fill the link both ways, and each more takes 25 ms to pin its 4K buffers.
  return job.jobs.value_or(std::clamp(usable_cores() + 1, 3, 4));
}

void stream(const FileJob& job, const FileTask& task, const VideoProgress& progress, VideoInput& footage,
            VideoOutput& output, FileResult& result) {
  const Route route = route_for(job, footage, result.output, output.layout());
  const auto chain = std::make_shared<const ParsedChain>(route.chain);
  Ends ends(footage, output, route);
  Runner runner(job.run, choose_video_backend(job, task, footage), workers_for(job, task, footage));
  runner.choice();
  if (footage.drops_frames()) warm_up(runner, chain, ends.shape());

  progress.started(footage.frames_to_filter());
  VideoResult& video = result.video.value();
  const Stopwatch clock;
  const auto written = [&](const Frame& frame, const FrameReport& report) {
    const double latency =
        std::chrono::duration<double>(Stamp::Clock::now() - stamp_of(frame).arrival).count();
    video.latency_seconds += (latency - video.latency_seconds) / ++video.frames;
    video.dropped = footage.dropped();
    video.seconds = clock.seconds();
    const auto stages = report.execution.stages.begin() + route.first_user_stage;
    result.report = {report.backend,
                     report.device,
                     {{stages, stages + job.chain->size()}, report.execution.strips},
                     result.report.decode_seconds + report.decode_seconds,
                     result.report.filter_seconds + report.filter_seconds};
    result.encode_seconds = ends.write_seconds;
    add_warnings(result.warnings, report.execution.notes);
    progress.frame_done();
  };
  run_stream(runner, ends, ends, chain, written);
}

}  // namespace

BackendChoice choose_video_backend(const FileJob& job, const FileTask& task, const VideoInput& footage) {
  // About 20 seconds of 1080p. By then transfers are pinned and overlap, and the codecs want the CPU's cores.
  constexpr double kLongVideoBytes = 4e9;
  const Shape& shape = footage.upright_shape();
  std::optional<std::size_t> frames = footage.frames_to_filter();
  if (task.format != nullptr) frames = 1;
  BackendChoice choice = choose_backend(
      job.run.backend, {*job.chain, bind_chain(*job.chain, shape), frames, !job.run.device.empty()});
  const bool is_long = double(frames.value_or(0)) * shape.bytes() > kLongVideoBytes;
  if (!choice.automatic || choice.backend != Backend::cpu || !is_long || gpu_nodes().empty()) return choice;
  return {Backend::tuned, "a long video repays OpenCL's start-up", true, true};
}

void warm_up(Runner& runner, const SharedChain& chain, const Shape& shape, std::optional<Backend> backend) {
  runner.run([&](Worker& worker) {
    worker.filter(
        chain, shape, {}, [](cv::Mat& pixels) { pixels.setTo(0); }, backend);
  });
}

FileResult run_video(const FileJob& job, const FileTask& task, const VideoProgress& progress) {
  FileResult result{.pages = 1, .video = VideoResult()};
  std::optional<VideoInput> footage;
  std::optional<VideoOutput> output;
  try {
    footage.emplace(task.input, job.video, job.read, !task.container.empty());
    result.input = footage->upright_shape();
    result.output = bind_chain(*job.chain, result.input).back().output;
    output.emplace(job, task, *footage, result.output);
    stream(job, task, progress, *footage, *output, result);
  } catch (const std::exception&) {
    // Ctrl-C also ends the other programs of a pipe, whose leaving is then no failure.
    if (!interrupt_requested()) result.failure = std::current_exception();
  }
  const bool is_recording = footage && footage->is_open_ended() && result.video->frames > 0;
  result.video->interrupted = interrupt_requested() && !is_recording;
  if (output) output->finish(result);
  return result;
}

}  // namespace cvocl
