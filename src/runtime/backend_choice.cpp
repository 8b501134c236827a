#include "runtime/backend_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "filters/user/user_filter.hpp"
#include "runtime/host.hpp"

namespace cvocl {
namespace {

/// Loading a GPU's driver, making a context and closing it again takes 180 to 760 ms, by host.
constexpr double kGpuStartSeconds = 0.4;
/// The same for PoCL, with its programs in the cache.
constexpr double kCpuDeviceStartSeconds = 0.15;
/// The share of the start-up that can pass while the first files decode.
constexpr double kHiddenShare = 0.6;
/// JPEG, the quickest of the usual formats.
constexpr double kDecodeSecondsPerByte = 2e-9;
/// As many frames as a core decodes meanwhile, with the runner's spare workers.
constexpr double kMostFramesAhead = 8;
/// The first few frames move through ordinary memory or have theirs pinned, one at a time. For the rest, all
/// cores share the copying into pinned buffers.
constexpr double kEarlyFrames = 3;
constexpr double kEarlySecondsPerByte = 0.25e-9;
constexpr double kLaterSecondsPerByte = 0.17e-9;
/// A sample timed as the process starts runs slow: on that host, estimates were 0.9 to 2 times the real cost.
constexpr double kUsualOverestimate = 1.3;
/// What no number of cores shortens, for an image that is waited for: the bus, and the waits themselves.
constexpr double kBusSecondsPerByte = 0.04e-9;
constexpr double kRoundTripSeconds = 50e-6;

/// With the codec on the device, an H100's host takes this to start and stop. The first batches are slow too,
/// while their memory is pinned.
constexpr double kStartWithCodecSeconds = 0.3;
constexpr double kEarlyBatchSecondsPerFile = 20e-6;
constexpr double kEarlyBatchSecondsPerByte = 0.035e-9;
constexpr double kMostEarlyBatchSeconds = 0.2;

/// What the job's JPEG work holds the CPU up for. Each file has one core.
double codec_seconds_on_cpu(const JobOutline& job, const Machine& machine) {
  return job.codec_seconds / std::clamp<double>(job.frames.value_or(1), 1, machine.cores);
}

/// One frame waits for the calls that use a single thread.
double one_frame_seconds(const CpuCost& cost, const Machine& machine) {
  return cost.serial_work + (cost.work - cost.serial_work) / machine.cores;
}

std::optional<BackendChoice> device_is_needed(bool was_asked_for, const JobOutline& job) {
  if (was_asked_for) return BackendChoice{Backend::tuned, "it was asked for"};
  if (job.graph && !job.graph->runs_on_cpu()) {
    const auto needy =
        std::ranges::find_if(job.graph->nodes, [](const Node& node) { return !node.stage.opencv; });
    return BackendChoice{Backend::tuned, needy->stage.name + " needs an OpenCL device"};
  }
  // A kernel that follows project is in no graph of a frame.
  for (const Link& link : job.graph ? std::span(job.graph->wiring->chain) : std::span<const Link>()) {
    if (is_users_kernel(link.filter))
      return BackendChoice{Backend::tuned, link.filter.name + " needs an OpenCL device"};
  }
  if (job.device_named) return BackendChoice{Backend::tuned, "a device was named", true};
  return std::nullopt;
}

std::string duration_text(double seconds) {
  if (seconds < 0.001) return "under 1 ms";
  return seconds < 1 ? fmt::format("about {:.0f} ms", seconds * 1000)
                     : fmt::format("about {:.1f} s", seconds);
}

}  // namespace

BackendChoice weigh_backends(const JobOutline& job, const CpuCost& cost, const Machine& machine) {
  const auto frames = static_cast<double>(job.frames.value_or(1)) * job.relative_size;
  const auto input_bytes = static_cast<double>(job.graph->input().bytes());
  double output_bytes = 0;
  for (const Graph::Output& output : job.graph->outputs) {
    if (!output.carried) output_bytes += static_cast<double>(job.graph->shapes[output.value].bytes());
  }
  const double early_frames = std::min(frames, kEarlyFrames);
  const double transfers =
      (input_bytes + output_bytes) *
      (early_frames * kEarlySecondsPerByte + (frames - early_frames) * kLaterSecondsPerByte / machine.cores);
  const double frames_ahead = machine.has_gpu ? std::clamp(frames / machine.cores, 1.0, kMostFramesAhead) : 1;
  const auto overhead = [&](double start) {
    return start - std::min(kHiddenShare * start, kDecodeSecondsPerByte * input_bytes * frames_ahead) +
           transfers;
  };
  // Many frames keep every core busy.
  const double on_cpu =
      cost.paging +
      std::max(frames * cost.work / machine.cores, one_frame_seconds(cost, machine)) / kUsualOverestimate;
  const double on_cpu_device =
      overhead(kCpuDeviceStartSeconds) + frames * cost.opencl_work / machine.cores / kUsualOverestimate;
  const double on_device = machine.has_gpu ? overhead(kGpuStartSeconds) : on_cpu_device;

  const double early_batches = static_cast<double>(job.frames.value_or(1)) * kEarlyBatchSecondsPerFile +
                               frames * input_bytes * kEarlyBatchSecondsPerByte;
  const double with_codec = kStartWithCodecSeconds + std::min(early_batches, kMostEarlyBatchSeconds);
  const double codec_on_cpu = codec_seconds_on_cpu(job, machine);
  if (machine.has_gpu && codec_on_cpu > 0 && with_codec < codec_on_cpu + std::min(on_cpu, on_device)) {
    return {.backend = Backend::tuned,
            .reason = fmt::format("filtering and JPEG should take the CPU {}, and OpenCL's start-up {}",
                                  duration_text(on_cpu + codec_on_cpu), duration_text(with_codec)),
            .automatic = true,
            .only_with_gpu = on_cpu_device >= on_cpu,
            .codec_on_device = true};
  }
  const std::string other = machine.has_gpu
                                ? "OpenCL's start-up and transfers would add " + duration_text(on_device)
                                : "with no GPU, OpenCL would take " + duration_text(on_device);
  return {.backend = on_device < on_cpu ? Backend::tuned : Backend::cpu,
          .reason = fmt::format("filtering should take the CPU {}, and {}", duration_text(on_cpu), other),
          .automatic = true,
          .only_with_gpu = on_cpu_device >= on_cpu};
}

Backend weigh_call(const CallOutline& call, const CpuCost& cost, const Machine& machine) {
  const auto moving = [&](std::size_t bytes) {
    const double per_byte = kBusSecondsPerByte + kLaterSecondsPerByte / machine.cores;
    return bytes == 0 ? 0 : kRoundTripSeconds + static_cast<double>(bytes) * per_byte;
  };
  const double on_cpu = one_frame_seconds(cost, machine) / kUsualOverestimate + moving(call.bytes_on_device);
  double on_device = moving(call.bytes_on_host);
  if (!machine.has_gpu) on_device += cost.opencl_work / machine.cores / kUsualOverestimate;
  if (call.calls_before_start) {
    on_device += (machine.has_gpu ? kGpuStartSeconds : kCpuDeviceStartSeconds) /
                 static_cast<double>(*call.calls_before_start + 1);
  }
  return on_device < on_cpu ? Backend::tuned : Backend::cpu;
}

double jpeg_decoding_seconds(const Shape& shape, std::size_t file_bytes) {
  return 0.55e-9 * static_cast<double>(shape.bytes()) + 17e-9 * static_cast<double>(file_bytes);
}

double jpeg_encoding_seconds(const Shape& shape) {
  return 0.85e-9 * static_cast<double>(shape.bytes());
}

BackendChoice choose_backend(std::optional<Backend> requested, const JobOutline& outline,
                             std::optional<RanOn> codec_on) {
  if (codec_on == RanOn::device && requested.value_or(Backend::tuned) == Backend::tuned)
    return {.backend = Backend::tuned, .reason = "the codec was asked for there", .codec_on_device = true};
  if (requested && requested != Backend::tuned) return {*requested, "it was asked for"};
  JobOutline job = outline;
  if (codec_on) job.codec_seconds = 0;
  const Machine machine{.cores = usable_cores(), .has_gpu = !gpu_nodes().empty()};
  if (std::optional<BackendChoice> choice = device_is_needed(requested.has_value(), job)) {
    // Without the codec, the first files are decoded while the device starts.
    choice->codec_on_device = codec_seconds_on_cpu(job, machine) > kHiddenShare * kGpuStartSeconds;
    return *choice;
  }

  if (!job.graph) return {Backend::cpu, "no input could be opened to decide by", true};
  const CpuCost cost = estimate_cpu_cost(*job.graph);
  if (job.frames) return weigh_backends(job, cost, machine);
  const bool needs_gpu = cost.opencl_work >= cost.work;
  if (needs_gpu && !machine.has_gpu) return {Backend::cpu, "there is no GPU", true};
  return {Backend::tuned, "a live source repays OpenCL's start-up", true, needs_gpu};
}

}  // namespace cvocl
