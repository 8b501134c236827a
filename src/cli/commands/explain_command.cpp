#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/job/job_options.hpp"
#include "cli/job/video_command.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/table.hpp"
#include "jobs/files/outline.hpp"
#include "jobs/video/video_job.hpp"
#include "plan/codegen.hpp"
#include "tools/json.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

struct Launch {
  std::string steps;
  Shape input;
  /// None for a launch that fills scratch memory only.
  std::optional<Shape> output;
  Pass pass;
  bool tuned = false;
  std::string source;
};

struct Explanation {
  std::string input;
  JobOutline job;
  BackendChoice choice;
  /// None where there is no device; the launches are then those of a typical GPU.
  std::optional<ocl::DeviceInfo> device;
  std::vector<Launch> launches;
  std::size_t device_bytes = 0;
  std::vector<std::string> notes;
};

/// Reads the first image's header, counts the rest, and chooses as the job would.
void outline(const Options& options, const FileJob& job, Explanation& result) {
  FileRequest request = file_request(options, job);
  request.discard = true;
  request.moving = !request.inputs.empty() && !is_batch(request) && is_moving(options);
  if (request.inputs.empty()) request.inputs = {"test:1920x1080"};
  std::vector<FileTask> tasks = plan_files(request);
  if (tasks.size() == 1 && tasks.front().action == FileTask::Action::fail)
    throw IoError(tasks.front().reason);
  std::erase_if(tasks, [](const FileTask& task) { return task.action != FileTask::Action::filter; });
  if (tasks.empty()) throw IoError(request.inputs.front() + " holds no image");
  result.input = tasks.front().input;
  if (tasks.front().video) {
    const VideoInput input(result.input, job.video, job.read, false);
    result.job = {first_frame_of(job, tasks.front(), input.upright_shape()).graph, input.frames_to_filter()};
    result.choice = choose_video_backend(job, tasks.front(), input, result.job.graph);
  } else {
    result.job =
        outline_stills(job, stills_to_filter(tasks), tasks.front(), StillReader(result.input, job.read));
    result.choice = choose_backend(job.run.backend, result.job);
  }
}

void find_device(const Options& options, Explanation& result) {
  if (options.no_opencl) return;
  try {
    result.device = ocl::select_devices(options.device).front();
    if (result.choice.backend != Backend::cpu && result.choice.only_with_gpu &&
        result.device->type == "cpu") {
      result.choice = {Backend::cpu, "there is no GPU", true};
    }
  } catch (const DeviceError& error) {
    if (!options.device.empty()) throw;
    if (result.choice.automatic) result.choice = {Backend::cpu, error.what(), true};
    result.notes.push_back(fmt::format("There is no device: {}.", error.what()));
  }
}

void plan_launches(const FileJob& job, Explanation& result) {
  const Graph& graph = *result.job.graph;
  PlanOptions options = job.run.plan;
  MemoryLimits limits = job.run.limits;
  Target target;
  if (result.device) {
    target = target_of(*result.device);
    options.tuning = stored_tuning(*result.device);
    limits.total = std::min<std::size_t>(limits.total, result.device->global_memory);
    limits.allocation = result.device->max_allocation;
  }
  const Plan plan = make_plan(graph, target, options);
  for (const Pass& pass : plan.passes) {
    result.launches.push_back(
        {.steps = to_string(pass),
         .input = pass.source ? plan.images[*pass.source] : pass.kernel_input,
         .output = pass.destination ? std::optional(plan.images[*pass.destination]) : std::nullopt,
         .pass = pass,
         .tuned = options.tuning.contains(pass.tuning_key),
         .source = generate_source(plan, pass)});
  }
  result.device_bytes = device_memory_need(Backend::tuned, graph, target, options).total;
  for (const Section& section : plan_sections(graph, Backend::tuned, target, options, limits)) {
    if (section.cut == Section::Cut::whole && section.backend != Backend::cpu) continue;
    const std::string& first = graph.nodes[section.first_node].stage.name;
    const std::string names =
        section.node_count == 1
            ? first
            : first + " to " + graph.nodes[section.first_node + section.node_count - 1].stage.name;
    if (section.backend == Backend::cpu) {
      result.notes.push_back(names + " does not fit the device, and moves to the CPU.");
    } else if (section.rows < graph.nodes[section.first_node].stage.output.height) {
      result.notes.push_back(fmt::format("{} runs in strips of {} rows, with a margin of {}.", names,
                                         section.rows, section.margin));
    }
  }
}

tools::Json json_of(const Options& options, const Explanation& result) {
  tools::Json document{{"chain", options.chain},
                       {"input", tools::json_of(result.job.graph->input())},
                       {"output", tools::json_of(result.job.graph->result())},
                       {"frames", tools::or_null(result.job.frames)},
                       {"backend", to_string(result.choice.backend)},
                       {"reason", result.choice.reason},
                       {"device", result.device ? tools::json_of(*result.device) : tools::Json()},
                       {"device_bytes", result.device_bytes},
                       {"notes", result.notes},
                       {"passes", tools::Json::array()}};
  for (const Launch& launch : result.launches) {
    tools::Json pass{{"steps", launch.steps},
                     {"kernel", launch.pass.tuning_key},
                     {"input", tools::json_of(launch.input)},
                     {"output", launch.output ? tools::json_of(*launch.output) : tools::Json()},
                     {"tiling", tools::json_of(launch.pass.tiling)},
                     {"tuned", launch.tuned}};
    if (options.source) pass["source"] = launch.source;
    document["passes"].push_back(pass);
  }
  return document;
}

std::string text_of(const Options& options, const Explanation& result) {
  const std::size_t others = result.job.frames.value_or(1) - 1;
  std::string text = fmt::format("{} · {}{} · {}\n", styled(Style::bold, options.chain), result.input,
                                 others > 0 ? fmt::format(" and {} more frames", others) : "",
                                 to_string(result.job.graph->input()));
  text += wrapped(
      fmt::format("It would run on {}: {}.", to_string(result.choice.backend), result.choice.reason), "");
  const std::size_t count = result.launches.size();
  text += fmt::format("\n\nOn tuned it is {} pass{} in {} of device memory, for {}:\n", count,
                      count == 1 ? "" : "es", tools::bytes_text(result.device_bytes),
                      result.device ? result.device->name : "a typical GPU");
  Table table({">", "steps", "writes", "work-item", "group", ""});
  for (std::size_t i = 0; i < count; ++i) {
    const Launch& launch = result.launches[i];
    const Tiling& tiling = launch.pass.tiling;
    const bool pixels = launch.pass.kernel.unit == KernelStep::Unit::pixels;
    table.add({std::to_string(i + 1),
               {launch.steps, Style::cyan},
               launch.output ? to_string(*launch.output) : "scratch memory",
               fmt::format("{}x{} {}", pixels ? tiling.span : launch.pass.item_samples, tiling.rows,
                           pixels ? "pixels" : "samples"),
               fmt::format("{}x{}", tiling.group_x, tiling.group_y),
               launch.tuned ? "from cvocl tune" : ""});
  }
  text += table.text();
  for (const std::string& note : result.notes) text += note + "\n";
  for (std::size_t i = 0; options.source && i < count; ++i) {
    const std::string title = fmt::format("// Pass {}: {}", i + 1, result.launches[i].steps);
    text += fmt::format("\n{}\n{}\n", styled(Style::bold, title), result.launches[i].source);
  }
  return text;
}

}  // namespace

ExitStatus explain_command(const Options& options) {
  const FileJob job = file_job(options);
  Explanation result;
  outline(options, job, result);

  find_device(options, result);
  plan_launches(job, result);
  options.json ? print_json(json_of(options, result)) : print(text_of(options, result));
  return ExitStatus::done;
}

}  // namespace cvocl::cli
