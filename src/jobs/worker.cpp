#include "jobs/worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "io/interrupt.hpp"
#include "jobs/stopwatch.hpp"
#include "ocl/frames.hpp"
#include "ocl/mapping.hpp"

namespace cvocl {
namespace {

std::vector<RanOn> places_by_step(const Graph& graph, Backend backend, const Execution& execution) {
  std::vector places(steps_of(graph.wiring->chain).size(),
                     backend == Backend::cpu ? RanOn::cpu : RanOn::device);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::optional<std::size_t> step = graph.nodes[i].link.step;
    if (step && execution.nodes[i] == RanOn::cpu) places[*step] = RanOn::cpu;
  }
  return places;
}

void refuse_cpu_stages(const ParsedChain& chain, const FrameReport& report) {
  const std::set<std::string> names = report.stages_on_cpu(chain);
  if (report.backend == Backend::cpu || (names.empty() && report.notes.empty())) return;
  throw DeviceError(report.notes.empty()
                        ? fmt::format("--strict: OpenCV runs {} on the CPU for this image; use "
                                      "--backend tuned, or leave out --strict",
                                      *names.begin())
                        : "--strict: " + report.notes.front());
}

/// Another image may fit the chain.
template <class Work>
decltype(auto) blaming_the_image(const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw MisfitError(error.what());
  }
}

}  // namespace

struct Worker::Run {
  Run(const FrameTask& frame, const RunSettings& settings) : task(frame), graph(*frame.graph) {
    if (task.stream) return;
    std::size_t largest = task.fill ? graph.input().bytes() : 0;
    bytes = largest;
    for (std::size_t port = 0; port < graph.outputs.size(); ++port) {
      if (graph.outputs[port].carried) continue;
      const std::size_t size = graph.shapes[graph.outputs[port].value].bytes();
      if (settings.in_place && task.fill && !in_place && size <= graph.input().bytes()) in_place = port;
      largest = std::max(largest, size);
      bytes += size;
    }
    is_large = largest > settings.limits.large_image;
    if (in_place && !is_large) bytes -= graph.shapes[graph.outputs[*in_place].value].bytes();
  }

  const FrameTask& task;
  const Graph& graph;
  /// The output that may take the input's place, and the memory of the frame and of the others.
  std::optional<std::size_t> in_place;
  std::size_t bytes = 0;
  bool is_large = false;
  /// Whether rows have reached a stream's sinks, from where they cannot be taken back.
  std::atomic<bool> has_sunk = false;
  cv::Mat input;
  Ports ports;
  FrameResult result;
};

Worker::Worker(int index, const RunSettings& settings, WorkerPool& pool, DeviceSet& devices,
               FrameBudgets& budgets)
    : index_(index),
      settings_(settings),
      pool_(pool),
      devices_(devices),
      may_pin_(!devices.is_starting()),
      memory_(budgets, pool.is_spare(index)),
      cpu_executors_(nullptr, settings.plan, settings.limits, 1) {}

ocl::Device* Worker::device_to_pin_for() {
  if (settings_.transfers != Transfers::pinned || !may_pin_ || memory_.is_budgeted()) return nullptr;
  DeviceLanes* lanes = devices_.lanes_for(index_);
  return lanes != nullptr && !lanes->info()->unified_memory ? &lanes->device() : nullptr;
}

bool Worker::maps_memory(const FrameTask& task) {
  const DeviceLanes* lanes = devices_.lanes_for(index_);
  return lanes != nullptr && task.backend.value_or(devices_.choice().backend) == Backend::tuned &&
         ocl::maps_memory(*lanes->info());
}

// Until the device has started, it may turn out to map memory. Any other takes a frame in one run of bytes.
cv::Mat Worker::take_input(const Run& run) {
  const bool as_frame = devices_.is_starting() ? settings_.backend != Backend::umat : maps_memory(run.task);
  const Shape& shape = run.graph.input();
  return as_frame ? memory_.input().take_frame(shape) : memory_.input().take(shape, device_to_pin_for());
}

void Worker::take_outputs(Run& run, bool in_place) {
  const bool as_frames = run.result.report.backend == Backend::tuned && maps_memory(run.task);
  run.ports = ports_for(run.graph, {run.input}, run.task.pictures);
  for (std::size_t port = 0; port < run.graph.outputs.size(); ++port) {
    if (run.graph.outputs[port].carried) continue;
    // Ordinary memory costs nothing until it is written, so a second buffer can wait unused.
    FrameBuffer& buffer = memory_.output(port);
    const Shape& shape = run.graph.shapes[run.graph.outputs[port].value];
    run.ports.outputs[port].host =
        as_frames ? buffer.take_frame(shape)
                  : buffer.take(shape, in_place && run.in_place == port ? nullptr : device_to_pin_for());
  }
}

void Worker::execute(Run& run, GraphExecutor& executor) {
  conclude(run, blaming_the_image([&]() -> const Execution& {
             if (run.task.history != nullptr) run.task.history->lend(run.graph, run.ports);
             return executor.run(run.ports, run.task.time, [&](int rows) {
               throw_if_interrupted();
               if (run.is_large && run.task.fill) memory_.input().forget_front(rows * run.input.step);
             });
           }));
}

void Worker::stream(Run& run, const Site& site) {
  const Stopwatch clock;
  const Stream& given = run.task.stream.value();
  const Stream watched{given.source, [&](const Graph& graph) {
                         std::vector<RowSink> sinks = given.open_sinks(graph);
                         for (RowSink& sink : sinks) {
                           if (!sink) continue;
                           sink = [&run, inner = std::move(sink)](const cv::Mat& rows) {
                             run.has_sunk = true;
                             inner(rows);
                           };
                         }
                         return sinks;
                       }};
  run.ports = ports_for(run.graph, {}, run.task.pictures);
  conclude(run, blaming_the_image([&] {
             return run_stream(run.task.graph, run.result.report.backend, site, watched, run.ports,
                               run.task.time, [](int) { throw_if_interrupted(); });
           }));
  run.result.report.filter_seconds = clock.seconds();
}

void Worker::conclude(Run& run, const Execution& execution) {
  auto& [images, rows, report, bound, to_tile, streamed] = run.result;
  bound = execution.graph;
  const Graph& graph = *bound;
  report.hear(graph);
  report.stages = places_by_step(graph, report.backend, execution);
  report.strips = execution.strips;
  report.notes = execution.notes;

  const Readings readings = run.task.history != nullptr ? run.task.history->read(graph, run.ports.tallies)
                                                        : Readings(graph, run.ports.tallies);
  rows = readings.rows();
  images.resize(graph.wiring->outputs.size());
  for (std::size_t port = 0; port < graph.outputs.size(); ++port) {
    if (graph.phase == Phase::after_last &&
        run.task.history->lacks_frames_for(graph, graph.outputs[port].value))
      continue;
    for (const int index : graph.outputs[port].results) {
      if (!readings.pass(graph.wiring->outputs[index].conditions)) continue;
      images[index] = run.ports.outputs[port].host;
      if (run.task.stream) streamed.insert(index);
    }
    const std::optional<int> tiling = graph.outputs[port].tiling;
    if (tiling && readings.pass(graph.wiring->tilings[*tiling].conditions))
      to_tile[*tiling] = run.ports.outputs[port].host;
  }
  if (run.task.history != nullptr) run.task.history->remember(graph, run.ports, readings);
}

void Worker::run_on_cpu(Run& run) {
  run.result.report.backend = Backend::cpu;
  if (run.task.stream) return stream(run, {nullptr, settings_.plan, settings_.limits});
  const Stopwatch clock;
  // OpenCV may round the floats at the end of a row otherwise, and pixels must not depend on who started
  // first.
  if (!run.input.empty() && !run.input.isContinuous() && !run.is_large) run.input = run.input.clone();
  take_outputs(run, false);
  execute(run, *cpu_executors_.find({run.task.graph, Backend::cpu}));
  run.result.report.filter_seconds = clock.seconds();
}

void Worker::run_on_device(Run& run) {
  DeviceLanes& lanes = *devices_.lanes_for(index_);
  FrameReport& report = run.result.report;
  if (run.task.stream) {
    lanes.run_apart([&](const Site& site) { stream(run, site); });
    report.device = lanes.info();
    return;
  }
  // Kernels that work on the frames themselves need two.
  if (maps_memory(run.task)) run.in_place.reset();
  take_outputs(run, true);
  const bool staged = settings_.transfers != Transfers::direct && !memory_.input().is_pinned() &&
                      !run.is_large && !lanes.info()->unified_memory;
  Stopwatch clock;
  lanes.run([&](Lane& lane) {
    report.wait_seconds = clock.lap();
    const std::shared_ptr<GraphExecutor> executor = lane.executors.find({run.task.graph, report.backend});
    if (run.in_place && executor->is_whole()) {
      cv::Mat& output = run.ports.outputs[*run.in_place].host;
      output = in_memory_of(run.input, Shape::of(output));
    }
    for (std::vector<Port>* ports : {&run.ports.inputs, &run.ports.outputs}) {
      for (Port& port : *ports) port.staging = staged ? &lane.staging : nullptr;
    }
    execute(run, *executor);
    // The next frame may run in another lane, and read what this one carries over.
    if (run.task.history != nullptr) ocl::finish();
    report.filter_seconds = clock.seconds();
  });
  report.device = lanes.info();
}

void Worker::run_on_device_or_cpu(Run& run) {
  const History* history = run.task.history;
  const auto may_redo = [&] {
    return devices_.choice().automatic && !settings_.strict && run.graph.runs_on_cpu() && !run.has_sunk &&
           (history == nullptr || !history->is_on_device());
  };
  std::string cause;
  try {
    return pool_.cores().pass_during([&] { run_on_device(run); });
  } catch (const DeviceError& error) {
    if (!may_redo()) throw;
    cause = error.what();
  } catch (const cv::Exception& error) {
    if (!may_redo()) throw DeviceError("OpenCV failed on the device in " + error.func + ": " + error.err);
    cause = error.err;
  }
  if (run.task.fill && (run.is_large || run.in_place)) run.task.fill(run.input);
  run_on_cpu(run);
  run.result.report.notes.push_back("the device failed, so the CPU redid this image: " + cause);
}

const BackendChoice& Worker::wait_for_choice() {
  if (devices_.is_starting()) pool_.cores().pass_during([&] { devices_.choice(); });
  return devices_.choice();
}

DeviceLanes* Worker::lanes_for_batches() {
  if (!wait_for_choice().codec_on_device) return nullptr;
  DeviceLanes* lanes = devices_.lanes_for(index_);
  // libjpeg-turbo is quicker than these kernels on the same cores.
  return lanes->info()->type != "cpu" || settings_.codec_on == RanOn::device ? lanes : nullptr;
}

FrameResult Worker::filter(const FrameTask& task) {
  Run run(task, settings_);
  memory_.reserve(run.bytes, run.is_large, pool_.cores(), [&] { cpu_executors_.clear(); });
  FrameReport& report = run.result.report;
  if (task.fill && !task.stream) {
    const Stopwatch clock;
    run.input = take_input(run);
    task.fill(run.input);
    report.decode_seconds = clock.seconds();
  }

  pool_.call_in_spare();
  report.backend = task.backend.value_or(wait_for_choice().backend);
  if (report.backend != Backend::cpu && devices_.lanes_for(index_) == nullptr) {
    throw DeviceError("this job runs without an OpenCL device: " + devices_.choice().reason);
  }
  report.backend == Backend::cpu ? run_on_cpu(run) : run_on_device_or_cpu(run);
  // The first frame is decoded while the device starts, and may be the only one.
  may_pin_ = true;
  pool_.stop_calling_spares();
  if (settings_.strict) refuse_cpu_stages(run.graph.wiring->chain, report);
  return std::move(run.result);
}

}  // namespace cvocl
