#include "tools/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "ocl/device.hpp"
#include "ocl/timing.hpp"
#include "tools/compare/differences.hpp"

namespace cvocl::tools {
namespace {

struct Contender {
  BackendResult result;
  FrameRun run;
};

Contender warm_up(Backend backend, const SharedGraph& graph, const Ports& ports, ocl::Device& device,
                  const PlanOptions& options) {
  Contender contender{.result = {.backend = backend}};
  BackendResult& result = contender.result;
  result.first_run_ms =
      elapsed_ms([&] { contender.run = run_once(backend, graph, ports, &device, options); });
  contender.run.upload();
  const std::vector<RanOn> places = contender.run.executor->observe();
  for (const Link& link : steps_of(graph->wiring->chain))
    result.stages.push_back({link.filter.name, backend == Backend::cpu ? RanOn::cpu : RanOn::device});
  for (std::size_t i = 0; i < graph->nodes.size(); ++i) {
    const std::optional<std::size_t> step = graph->nodes[i].link.step;
    if (step && places.at(i) == RanOn::cpu) result.stages.at(*step).ran_on = RanOn::cpu;
  }
  return contender;
}

/// Its times: compute, and on a device also upload, download, total and events.
Trial trial_of(Contender& contender) {
  FrameRun& run = contender.run;
  Executor& executor = *run.executor;
  const auto compute_ms = [&executor] {
    return elapsed_ms([&] {
      executor.compute();
      executor.finish();
    });
  };
  if (contender.result.backend == Backend::cpu) return [=] { return std::vector{compute_ms()}; };
  // The last run's pixels are the ones checked, so a fault that needs reused buffers shows too.
  return [=, &executor, &run] {
    const double upload = elapsed_ms([&] { run.hand_over(); });
    const double compute = compute_ms();
    const double by_events = ocl::time_on_device([&] { executor.compute(); });
    const double download = elapsed_ms([&] { run.download(); });
    return std::vector{compute, upload, download, upload + compute + download, by_events};
  };
}

void store_timings(const std::vector<Timing>& timings, BackendResult& row) {
  row.compute = row.total = timings.front();
  if (row.backend == Backend::cpu) return;
  row.upload = timings.at(1);
  row.download = timings.at(2);
  row.total = timings.at(3);
  row.by_events = timings.at(4);
}

std::vector<BackendResult> time_backends(const CompareRequest& request, ocl::Device& device,
                                         const PlanOptions& options) {
  const SharedGraph& baseline = request.against ? request.against : request.graph;
  const Ports& baseline_ports = request.against ? request.against_ports : request.ports;
  std::vector<Contender> contenders;
  for (const Backend backend : {Backend::cpu, Backend::umat, Backend::tuned}) {
    const bool tuned = backend == Backend::tuned;
    if (!tuned && !baseline->runs_on_cpu()) continue;
    if (request.progress) request.progress(fmt::format("warming up {}", to_string(backend)), 0);
    contenders.push_back(warm_up(backend, tuned ? request.graph : baseline,
                                 tuned ? request.ports : baseline_ports, device, options));
  }
  std::vector<Trial> trials;
  trials.reserve(contenders.size());
  for (Contender& contender : contenders) trials.push_back(trial_of(contender));
  const std::vector<std::vector<Timing>> timings = sample_in_turns(trials, request.effort, request.progress);

  std::vector<BackendResult> rows;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    BackendResult row = contenders[i].result;
    row.ports = contenders[i].run.ports;
    row.is_mapped = contenders[i].run.is_mapped();
    row.output = contenders[i].run.result();
    store_timings(timings[i], row);
    if (i > 0 && row.cpu_stages().empty()) {
      row.speedup = rows.front().compute.median / row.compute.median;
      row.speedup_with_transfers = rows.front().compute.median / row.total.median;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

void check_frame(const CompareRequest& request, ocl::Device& device, const PlanOptions& options,
                 DeviceComparison& result) {
  const Graph& graph = *request.graph;
  BackendResult& tuned = result.rows.back();
  std::optional<Ports> cpu;
  if (graph.runs_on_cpu())
    cpu = request.against ? run_once(Backend::cpu, request.graph, request.ports).ports
                          : result.rows.front().ports;
  const Parity parity = check_parity(request.graph, tuned.ports, device, options, cpu ? &*cpu : nullptr);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::optional<std::size_t> step = graph.nodes[i].link.step;
    const std::optional<Difference>& difference = parity.nodes[i];
    if (!step || !difference) continue;
    StageResult& stage = tuned.stages.at(*step);
    const auto rank = [](const Difference& gap) { return std::pair(!gap.within_tolerance, gap.max_levels); };
    if (stage.difference && rank(*stage.difference) >= rank(*difference)) continue;
    stage.difference = difference;
    stage.tolerance = graph.nodes[i].stage.tolerance;
  }
  result.faults = faults_of(graph, parity);
  if (request.sequence == nullptr) result.checked.add(graph, tuned.ports, cpu ? &*cpu : nullptr);
}

/// Empty if `keep` lets no frame into it.
cv::Mat projected_result(const FileJob& job, const ComparedSequence& sequence, Backend backend,
                         ocl::Device& device, const PlanOptions& options) {
  SequenceRun run(job, sequence.task, backend, device, options);
  for (const CapturedFrame& frame : sequence.frames) run.next(frame);
  const std::optional<SequenceRun::Step> last = run.after_last();
  return last ? last->ports.outputs.at(last->graph->result_port().value()).host : cv::Mat();
}

/// Another chain may round otherwise, so it gets at least one level.
Tolerance tolerance_against(const Graph& against) {
  Tolerance tolerance = against.nodes.empty() ? Tolerance() : against.nodes.back().stage.tolerance;
  tolerance.levels = std::max(tolerance.levels, 1.0);
  return tolerance;
}

std::string fault_against(const Difference& gap, const Tolerance& tolerance) {
  return fmt::format("the result is up to {:.3g} levels from that of --against, and may be {:.3g}",
                     gap.max_levels, tolerance.levels);
}

/// The first frame on which the two chains' results part, in a sentence.
std::optional<std::string> first_fault_against(const ComparedSequence& sequence, ocl::Device& device,
                                               const PlanOptions& options) {
  SequenceRun ours(sequence.job, sequence.task, Backend::tuned, device, options);
  SequenceRun theirs(*sequence.against, sequence.task, Backend::cpu, device, options);
  for (const CapturedFrame& frame : sequence.frames) {
    const SequenceRun::Step one = ours.next(frame);
    const SequenceRun::Step other = theirs.next(frame);
    const std::optional<std::size_t> our_port = one.graph->result_port();
    const std::optional<std::size_t> their_port = other.graph->result_port();
    if (!our_port || !their_port) break;
    const Tolerance tolerance = tolerance_against(*other.graph);
    const Difference gap = difference_between(one.ports.outputs[*our_port].host,
                                              other.ports.outputs[*their_port].host, tolerance);
    if (!gap.within_tolerance)
      return fmt::format("on frame {}, {}", frame.time.frame, fault_against(gap, tolerance));
  }
  return std::nullopt;
}

void check_sequence(const ComparedSequence& sequence, ocl::Device& device, const PlanOptions& options,
                    DeviceComparison& result) {
  std::vector<std::string> faults;
  SequenceCheck check(sequence.job, sequence.task, device, options, result.checked, faults);
  for (const CapturedFrame& frame : sequence.frames)
    check.add(frame, fmt::format("on frame {}", frame.time.frame));
  check.finish("after the last frame");
  if (!faults.empty()) result.faults = faults;
  if (sequence.against != nullptr) {
    if (const auto fault = first_fault_against(sequence, device, options)) result.faults.push_back(*fault);
  }

  for (BackendResult& row : result.rows) {
    const FileJob& job =
        sequence.against != nullptr && row.backend != Backend::tuned ? *sequence.against : sequence.job;
    const Wiring& wiring = job.recipe->wiring();
    if (wiring.outputs.empty() || !wiring.is_projected[wiring.outputs.back().value]) continue;
    row.output = projected_result(job, sequence, row.backend, device, options);
    if (row.output.empty())
      throw UsageError(
          "keep lets no frame into the projection, so there is no result to compare; widen its range");
  }
}

void check_against(const CompareRequest& request) {
  if (!request.against->runs_on_cpu()) {
    throw UsageError("--against is the CPU's baseline, so it takes built-in filters only");
  }
  if (request.graph->wiring->outputs.empty())
    throw UsageError("--against compares images, and this chain gives only numbers; leave out --table");
  const Shape& ours = request.graph->result();
  const Shape& theirs = request.against->result();
  if (!are_comparable(ours, theirs)) {
    throw UsageError(
        fmt::format("the chain gives {} and --against gives {}; their size, depth and alpha must agree",
                    to_string(ours), to_string(theirs)));
  }
}

}  // namespace

std::vector<std::string> BackendResult::cpu_stages() const {
  std::vector<std::string> names;
  for (const StageResult& stage : stages) {
    if (stage.ran_on == RanOn::cpu) names.push_back(stage.name);
  }
  return names;
}

const BackendResult* DeviceComparison::row(Backend backend) const {
  const auto found = std::ranges::find(rows, backend, &BackendResult::backend);
  return found == rows.end() ? nullptr : &*found;
}

bool Comparison::within_tolerance() const {
  return std::ranges::all_of(devices, [](const DeviceComparison& device) { return device.faults.empty(); });
}

Comparison compare(const CompareRequest& request) {
  const bool has_against = request.against != nullptr;
  if (has_against) check_against(request);
  const Tolerance tolerance = has_against ? tolerance_against(*request.against) : Tolerance();

  Comparison comparison{.cpu_threads = cv::getNumThreads()};
  for (const ocl::DeviceInfo& info : request.devices) {
    DeviceComparison result{.device = info};
    std::optional<ocl::Device> device;
    result.open_ms = elapsed_ms([&] { device.emplace(info); });
    const ocl::Binding binding(*device);
    const PlanOptions options = request.plan_options(info);
    result.rows = time_backends(request, *device, options);
    if (request.progress) request.progress("checking pixels", 1);
    check_frame(request, *device, options, result);
    if (request.sequence != nullptr) check_sequence(*request.sequence, *device, options, result);

    for (BackendResult& row : result.rows) {
      if (comparison.reference.empty()) {
        comparison.reference = row.output;
      } else if (row.backend != Backend::cpu) {
        row.difference = difference_between(row.output, comparison.reference, tolerance);
      }
    }
    if (const std::optional<Difference>& gap = result.tuned().difference;
        has_against && !gap->within_tolerance) {
      result.faults.push_back(fault_against(*gap, tolerance));
    }
    comparison.devices.push_back(std::move(result));
  }
  return comparison;
}

}  // namespace cvocl::tools
