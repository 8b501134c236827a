#include "pipeline/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "io/interrupt.hpp"
#include "pipeline/stopwatch.hpp"

namespace cvocl {

std::set<std::string> FrameReport::stages_on_cpu(const ParsedChain& chain) const {
  std::set<std::string> names;
  for (std::size_t i = 0; backend != Backend::cpu && i < execution.stages.size(); ++i) {
    if (execution.stages[i] == RanOn::cpu) names.insert(chain[i].filter.name);
  }
  return names;
}

Runner::Runner(RunSettings settings, BackendChoice choice, int workers)
    : settings_(std::move(settings)), choice_(std::move(choice)), workers_(workers) {
  if (choice_.backend != Backend::cpu) started_ = std::async(std::launch::async, [this] { start_devices(); });
}

void Runner::start_devices() {
  const auto use_cpu = [&](const std::string& reason) {
    devices_.clear();
    choice_ = {Backend::cpu, reason, true};
  };
  try {
    std::vector<ocl::DeviceInfo> found = ocl::select_devices(settings_.device);
    if (choice_.only_with_gpu && found.front().type == "cpu") return use_cpu("there is no GPU");
    const int count = std::min(static_cast<int>(found.size()), workers_);
    for (int i = 0; i < count; ++i) {
      const int callers = (workers_ - i + count - 1) / count;
      PlanOptions plan = settings_.plan;
      if (settings_.tuning_for) plan.tuning = settings_.tuning_for(found[i]);
      devices_.push_back(std::make_unique<DeviceLanes>(found[i], callers, plan, settings_.limits));
    }
  } catch (const DeviceError& error) {
    if (!choice_.automatic || !settings_.device.empty()) throw;
    use_cpu(error.what());
  }
}

const BackendChoice& Runner::choice() {
  // Each thread needs a copy of its own.
  if (const std::shared_future<void> started = started_; started.valid()) started.get();
  return choice_;
}

void Runner::run(const std::function<void(Worker&)>& work) {
  std::exception_ptr failure;
  const auto as_worker = [&](int index) {
    try {
      Worker worker(*this, index);
      work(worker);
    } catch (...) {
      if (!failed_.exchange(true)) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int index = 1; index < workers_; ++index) others.emplace_back(as_worker, index);
    as_worker(0);
  }
  if (failure) std::rethrow_exception(failure);
}

bool Runner::stopping() const {
  return failed_ || interrupt_requested();
}

void Runner::reserve(std::size_t bytes) {
  std::unique_lock lock(memory_mutex_);
  memory_freed_.wait(lock, [&] { return reserved_ == 0 || reserved_ + bytes <= physical_memory() / 4; });
  reserved_ += bytes;
}

void Runner::unreserve(std::size_t bytes) {
  const std::scoped_lock lock(memory_mutex_);
  reserved_ -= bytes;
  memory_freed_.notify_all();
}

Worker::Worker(Runner& runner, int index)
    : runner_(runner),
      index_(index),
      cpu_executors_(nullptr, runner.settings_.plan, runner.settings_.limits, 1) {
  // A stream has waited for its device, and is better off with pinned buffers from its first frame.
  const std::shared_future<void> started = runner.started_;
  if (started.valid() && started.wait_for(std::chrono::seconds(0)) == std::future_status::ready) frames_ = 1;
}

Worker::~Worker() {
  release_large_frame();
}

void Worker::release_large_frame() {
  if (reserved_ == 0) return;
  input_.release();
  output_.release();
  cpu_executors_.clear();
  runner_.unreserve(std::exchange(reserved_, 0));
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

ocl::Device* Worker::device_to_pin_for() {
  // The first frame is decoded while the device starts, and may be the only one.
  if (!runner_.settings_.pin || frames_ == 0 || reserved_ > 0 || lanes() == nullptr) return nullptr;
  ocl::Device& device = lanes()->device();
  return device.info().unified_memory ? nullptr : &device;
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

Worker::Result Worker::filter(const SharedChain& chain, const Shape& shape, Moment moment, const Fill& fill,
                              std::optional<Backend> backend) {
  release_large_frame();
  bind(chain, shape);
  const bool large = std::max(shape.bytes(), bound_.output.bytes()) > runner_.settings_.limits.large_image;
  if (large) {
    runner_.reserve(shape.bytes() + bound_.output.bytes());
    reserved_ = shape.bytes() + bound_.output.bytes();
  }

  Result result;
  FrameReport& report = result.report;
  Stopwatch clock;
  cv::Mat input = input_.take(shape, device_to_pin_for());
  fill(input);
  report.decode_seconds = clock.lap();

  report.backend = backend.value_or(runner_.choice().backend);
  clock.lap();
  result.pixels = output_.take(bound_.output, device_to_pin_for());
  ++frames_;
  const auto execute = [&](ExecutorCache& executors) {
    const auto rows_done = [&](int rows) {
      throw_if_interrupted();
      if (large) input_.forget_front(rows * input.step);
    };
    report.execution =
        executors.find(chain, shape, report.backend).run(input, result.pixels, moment, rows_done);
  };
  const auto may_redo = [&] {
    return runner_.choice_.automatic && !runner_.settings_.strict && bound_.runs_on_cpu;
  };
  const auto redo_on_cpu = [&](const std::string& cause) {
    if (large) fill(input);
    report.backend = Backend::cpu;
    execute(cpu_executors_);
    report.execution.notes.push_back("the device failed, so the CPU redid this image: " + cause);
  };

  if (report.backend == Backend::cpu) {
    execute(cpu_executors_);
  } else {
    if (lanes() == nullptr)
      throw DeviceError("this job runs without an OpenCL device: " + runner_.choice_.reason);
    try {
      lanes()->run(execute);
      report.device = lanes()->info();
    } catch (const DeviceError& error) {
      if (!may_redo()) throw;
      redo_on_cpu(error.what());
    } catch (const cv::Exception& error) {
      if (!may_redo()) throw DeviceError("OpenCV failed on the device in " + error.func + ": " + error.err);
      redo_on_cpu(error.err);
    }
  }
  refuse_cpu_stages(*chain, report);
  report.filter_seconds = clock.lap();
  return result;
}

}  // namespace cvocl
