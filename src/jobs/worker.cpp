#include "jobs/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/interrupt.hpp"
#include "jobs/stopwatch.hpp"

namespace cvocl {

std::set<std::string> FrameReport::stages_on_cpu(const ParsedChain& chain) const {
  std::set<std::string> names;
  for (std::size_t i = 0; backend != Backend::cpu && i < execution.stages.size(); ++i) {
    if (execution.stages[i] == RanOn::cpu) names.insert(chain[i].filter.name);
  }
  return names;
}

Worker::Worker(Runner& runner, int index)
    : runner_(runner),
      index_(index),
      may_pin_(!runner.is_starting()),
      cpu_executors_(nullptr, runner.settings_.plan, runner.settings_.limits, 1) {}

Worker::~Worker() {
  release_reserved_frame();
}

bool Worker::has_large_frame() const {
  return std::max(bound_.input.bytes(), bound_.output.bytes()) > runner_.settings_.limits.large_image;
}

void Worker::reserve_frame() {
  const bool large = has_large_frame();
  const bool one_buffer =
      !large && runner_.settings_.in_place && bound_.output.bytes() <= bound_.input.bytes();
  const std::size_t bytes = bound_.input.bytes() + (one_buffer ? 0 : bound_.output.bytes());
  // A spare worker keeps its buffers for as long as the frames fit them.
  if (!large && budget_ == &runner_.spare_frames_ && bytes <= reserved_) return;
  release_reserved_frame();
  if (!large && !is_spare()) return;
  budget_ = large ? &runner_.large_frames_ : &runner_.spare_frames_;
  reserved_ = bytes;
  if (!budget_->try_reserve(bytes)) runner_.turns_.pass_during([&] { budget_->reserve(bytes); });
}

void Worker::release_reserved_frame() {
  if (budget_ == nullptr) return;
  input_.release();
  output_.release();
  cpu_executors_.clear();
  std::exchange(budget_, nullptr)->release(reserved_);
}

void Worker::bind(const SharedChain& chain, const Shape& shape) {
  if (bound_.chain == chain && bound_.input == shape) return;
  try {
    const std::vector<Stage> stages = bind_chain(*chain, shape);
    bound_ = {chain, shape, stages.back().output, runs_on_cpu(stages)};
  } catch (const UsageError& error) {
    throw MisfitError(error.what());
  }
}

DeviceLanes* Worker::lanes() {
  runner_.choice();
  return runner_.devices_.empty() ? nullptr : runner_.devices_[index_ % runner_.devices_.size()].get();
}

void Worker::refuse_cpu_stages(const ParsedChain& chain, const FrameReport& report) const {
  if (!runner_.settings_.strict || report.backend == Backend::cpu) return;
  const auto& [stages, strips, notes] = report.execution;
  const auto on_cpu = std::ranges::find(stages, RanOn::cpu);
  if (on_cpu == stages.end()) return;
  throw DeviceError(notes.empty() ? fmt::format("--strict: OpenCV runs {} on the CPU for this image; use "
                                                "--backend tuned, or leave out --strict",
                                                chain[on_cpu - stages.begin()].filter.name)
                                  : "--strict: " + notes.front());
}

ocl::Device* Worker::device_to_pin_for() {
  const bool pin = runner_.settings_.transfers == Transfers::pinned && may_pin_ && budget_ == nullptr;
  return pin && lanes() != nullptr && !lanes()->info()->unified_memory ? &lanes()->device() : nullptr;
}

const Execution& Worker::execute(StripExecutor& executor, const cv::Mat& input, FrameTime time,
                                 cv::Mat& output) {
  return executor.run(input, output, time, [&](int rows) {
    throw_if_interrupted();
    if (has_large_frame()) input_.forget_front(rows * input.step);
  });
}

void Worker::run_on_device(const cv::Mat& input, FrameTime time, Result& result) {
  // Below this a driver's own copying costs no more.
  constexpr std::size_t kLeastToStage = std::size_t{1} << 20;
  const RunSettings& settings = runner_.settings_;
  const bool in_place = settings.in_place && bound_.output.bytes() <= bound_.input.bytes();
  // Ordinary memory costs nothing until it is written, so a second buffer can wait unused.
  result.pixels = output_.take(bound_.output, in_place ? nullptr : device_to_pin_for());
  const bool staged = settings.transfers != Transfers::direct && !input_.is_pinned() && !has_large_frame() &&
                      input.total() * input.elemSize() >= kLeastToStage && !lanes()->info()->unified_memory;
  lanes()->run([&](Lane& lane) {
    const Stopwatch clock;
    StripExecutor& executor = lane.executors.find(bound_.chain, bound_.input, result.report.backend);
    if (in_place && executor.can_run_in_place()) result.pixels = in_memory_of(input, bound_.output);
    result.report.execution = staged && executor.can_run_in_place()
                                  ? lane.run_staged(executor, input, result.pixels, time)
                                  : execute(executor, input, time, result.pixels);
    result.report.filter_seconds = clock.seconds();
  });
  result.report.device = lanes()->info();
}

Worker::Result Worker::filter(const SharedChain& chain, const Shape& shape, FrameTime time, const Fill& fill,
                              std::optional<Backend> backend) {
  bind(chain, shape);
  reserve_frame();

  Result result;
  FrameReport& report = result.report;
  Stopwatch clock;
  cv::Mat input = input_.take(shape, device_to_pin_for());
  fill(input);
  report.decode_seconds = clock.lap();

  runner_.call_in_spare();
  if (runner_.is_starting()) runner_.turns_.pass_during([&] { runner_.choice(); });
  report.backend = backend.value_or(runner_.choice().backend);
  if (report.backend != Backend::cpu && lanes() == nullptr) {
    throw DeviceError("this job runs without an OpenCL device: " + runner_.choice_.reason);
  }
  clock.lap();
  const auto run_on_cpu = [&] {
    report.backend = Backend::cpu;
    result.pixels = output_.take(bound_.output, device_to_pin_for());
    report.execution = execute(cpu_executors_.find(chain, shape, Backend::cpu), input, time, result.pixels);
    report.filter_seconds = clock.seconds();
  };
  const auto redo_on_cpu = [&](const std::string& cause) {
    if (has_large_frame() || result.pixels.data == input.data) fill(input);
    run_on_cpu();
    report.execution.notes.push_back("the device failed, so the CPU redid this image: " + cause);
  };
  const bool may_redo = runner_.choice_.automatic && !runner_.settings_.strict && bound_.runs_on_cpu;
  if (report.backend == Backend::cpu) {
    run_on_cpu();
  } else {
    try {
      runner_.turns_.pass_during([&] { run_on_device(input, time, result); });
    } catch (const DeviceError& error) {
      if (!may_redo) throw;
      redo_on_cpu(error.what());
    } catch (const cv::Exception& error) {
      if (!may_redo) throw DeviceError("OpenCV failed on the device in " + error.func + ": " + error.err);
      redo_on_cpu(error.err);
    }
  }
  // The first frame is decoded while the device starts, and may be the only one.
  may_pin_ = true;
  const std::scoped_lock lock(runner_.spares_mutex_);
  runner_.takes_spares_ = false;
  refuse_cpu_stages(*chain, report);
  return result;
}

}  // namespace cvocl
