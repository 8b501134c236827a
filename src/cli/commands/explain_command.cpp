#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "cli/commands/graph_description.hpp"
#include "cli/job/job_options.hpp"
#include "cli/job/video_command.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/table.hpp"
#include "jobs/files/outline.hpp"
#include "jobs/files/still_stack.hpp"
#include "jobs/files/whole_images.hpp"
#include "jobs/video/video_job.hpp"
#include "plan/codegen.hpp"
#include "plan/parameters.hpp"
#include "tools/json.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

constexpr const char* kStandIn = "test:1920x1080";

struct Launch {
  std::string steps;
  Shape input;
  /// None for a launch that fills scratch memory only.
  std::optional<Shape> output;
  Pass pass;
  bool tuned = false;
  std::string source;
  std::vector<std::string> reads;
  std::string writes;
  bool is_projected = false;
};

struct Explanation {
  FileTask task;
  JobOutline job;
  /// A frame's graph once there is an earlier one, and with `project` the graph after the last.
  std::vector<SharedGraph> phases;
  tools::Json sections = tools::Json::array();
  BackendChoice choice;
  /// None where there is no device; the launches are then those of a typical GPU.
  std::optional<ocl::DeviceInfo> device;
  std::vector<Launch> launches;
  std::size_t device_bytes = 0;
  std::vector<std::string> notes;
  bool streams = false;
};

/// With no input, no template names a file.
void add_stand_ins(FileJob& job, Explanation& result) {
  for (const Wiring::Picture& picture : job.recipe->wiring().pictures) {
    if (!picture.name.has_fields()) continue;
    job.pictures[picture.name.text()] = {read_still(kStandIn).pixels};
    result.notes.push_back(fmt::format(
        "A picture like the input stands in for {}; name an input to see its own.", picture.name.text()));
  }
}

std::vector<SharedGraph> phases_of(const Graph& first) {
  const Recipe recipe(*first.wiring);
  const Wiring& wiring = recipe.wiring();
  const std::vector<Shape> pictures = first.picture_shapes();
  std::vector phases{recipe.graph(first.input(), pictures, Phase::later_frames, first.facts)};
  if (!wiring.projections.empty())
    phases.push_back(recipe.graph(first.input(), pictures, Phase::after_last, first.facts));
  return phases;
}

/// For what the plan cannot show, since it differs from image to image.
void add_stage_notes(const Graph& graph, Explanation& result) {
  FrameReport heard;
  heard.hear(graph);
  add_warnings(result.notes, heard.hints);
  for (const Node& node : graph.nodes) {
    const std::string place = place_of(node.link);
    if (node.is_awaited)
      add_warnings(result.notes,
                   {place + " first looks at the pixels. It is shown as if it found nothing to change."});
    if (node.link.filter.role == Filter::Role::tile)
      add_warnings(result.notes,
                   {place + " runs the later steps for each tile. They are shown for the first."});
  }
  if (graph.wiring->is_random) add_warnings(result.notes, {"The draws shown are those of the first input."});
}

/// What holds a large first page in memory, if anything does.
void add_memory_notes(const FileJob& job, const StillReader& reader, Explanation& result) {
  const Graph& graph = *result.job.graph;
  if (!is_worth_streaming(graph, job.run.limits)) return;
  std::vector<std::string> reasons =
      reasons_not_to_stream(job, graph, reader, reader.page_count() > 1 || result.task.joined.size() > 1);
  result.streams = reasons.empty();
  if (result.streams) {
    result.notes.emplace_back("Its rows stream from the file through the steps.");
    for (const Node* node : nodes_that_look_ahead(graph, job.run.limits))
      result.notes.push_back(node->stage.name + " reads the file once more, beforehand.");
    for (const Shape& picture : graph.picture_shapes()) {
      if (picture.bytes() > job.run.limits.streamed_whole())
        add_warnings(reasons, {"a further picture is held whole"});
    }
  }
  const StillOutputs outputs(job, result.task, {}, &reader.format());
  for (std::size_t output = 0; output < result.task.outputs.size(); ++output) {
    if (outputs.written_format(output) == nullptr) continue;
    if (const std::optional<std::string> kind = kind_that_is_written_whole(outputs.options_for(output)))
      add_warnings(reasons, {"writing " + *kind + " needs the whole image"});
  }
  for (const std::string& reason : reasons) result.notes.push_back("In memory: " + reason + ".");
}

/// Reads the first image's header, counts the rest, and chooses as the job would.
void outline(const Options& options, const FileJob& job, Explanation& result) {
  FileRequest request = file_request(options, job);
  request.discard = options.output.empty() && job.recipe->wiring().options.result;
  request.moving |= !request.inputs.empty() && !is_batch(request) && is_moving(options);
  if (request.inputs.empty()) request.inputs = {kStandIn};
  std::vector<FileTask> tasks = plan_files(request);
  check_encode_settings(request, tasks, job.write.encode);
  if (tasks.size() == 1 && tasks.front().action == FileTask::Action::fail)
    throw IoError(tasks.front().reason);
  std::erase_if(tasks, [](const FileTask& task) { return task.action != FileTask::Action::filter; });
  if (tasks.empty()) throw IoError(request.inputs.front() + " holds no image");
  result.task = tasks.front();
  if (tasks.front().video) {
    const VideoInput input(result.task.input, job.video, job.read, false,
                           StillStack::of_joined(job, result.task));
    result.job = {first_frame_of(job, tasks.front(), input.upright_shape(), {}, input.still().metadata).graph,
                  input.frames_to_filter()};
    result.choice = choose_video_backend(job, tasks.front(), input, result.job.graph);
  } else {
    const StillReader reader(files_read_by(result.task).front(), job.read);
    result.job = outline_stills(job, stills_to_filter(tasks), tasks.front(), reader);
    add_memory_notes(job, reader, result);
    result.choice = choose_backend(job.run.backend, result.job, job.run.codec_on);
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

std::vector<std::string> images_read_by(const Pass& pass, const std::vector<std::string>& labels) {
  std::vector<std::string> reads;
  const auto add = [&](std::optional<int> image) {
    if (image && std::ranges::count(reads, labels[*image]) == 0) reads.push_back(labels[*image]);
  };
  add(pass.source);
  for (const Parameter& parameter : parameters_of(pass)) add(parameter.image);
  return reads;
}

void add_section(const Graph& graph, const Section& section, Explanation& result) {
  static constexpr std::array kCuts{"whole", "strips", "bands"};
  std::vector<std::string> nodes;
  nodes.reserve(section.node_count);
  for (int i = 0; i < section.node_count; ++i)
    nodes.push_back(graph.nodes[section.first_node + i].stage.name);
  result.sections.push_back({{"nodes", nodes},
                             {"backend", to_string(section.backend)},
                             {"cut", kCuts.at(static_cast<std::size_t>(section.cut))},
                             {"rows", section.rows},
                             {"margin", section.margin},
                             {"projected", graph.phase == Phase::after_last}});
  if (section.cut == Section::Cut::whole && section.backend != Backend::cpu) return;
  const std::string names = nodes.size() == 1 ? nodes.front() : nodes.front() + " to " + nodes.back();
  if (section.backend == Backend::cpu) {
    result.notes.push_back(names + " does not fit the device, and moves to the CPU.");
  } else if (section.rows < graph.nodes[section.first_node].stage.output.height) {
    result.notes.push_back(fmt::format("{} runs in strips of {} rows, with a margin of {}.", names,
                                       section.rows, section.margin));
  }
}

void plan_launches(const FileJob& job, const Graph& graph, Explanation& result) {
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
  const std::vector<std::string> labels = image_labels(graph, plan);
  for (const Pass& pass : plan.passes) {
    result.launches.push_back(
        {.steps = to_string(pass),
         .input = pass.source ? plan.images[*pass.source] : pass.kernel_input,
         .output = pass.destination ? std::optional(plan.images[*pass.destination]) : std::nullopt,
         .pass = pass,
         .tuned = options.tuning.contains(pass.tuning_key),
         .source = generate_source(plan, pass),
         .reads = images_read_by(pass, labels),
         .writes = pass.destination ? labels[*pass.destination] : "",
         .is_projected = graph.phase == Phase::after_last});
  }
  result.device_bytes =
      std::max(result.device_bytes, device_memory_need(Backend::tuned, graph, target, options).total);
  const auto plan_cuts = result.streams ? plan_streamed_sections : plan_sections;
  for (const Section& section : plan_cuts(graph, Backend::tuned, target, options, limits))
    add_section(graph, section, result);
}

tools::Json json_of(const Options& options, const Explanation& result) {
  tools::Json document{{"chain", options.chain},
                       {"input", tools::json_of(result.job.graph->input())},
                       {"output", tools::json_of(result.job.graph->result())},
                       {"frames", tools::or_null(result.job.frames)},
                       {"backend", to_string(result.choice.backend)},
                       {"reason", result.choice.reason},
                       {"codec_on", to_string(result.choice.codec_on_device ? RanOn::device : RanOn::cpu)},
                       {"device", result.device ? tools::json_of(*result.device) : tools::Json()},
                       {"device_bytes", result.device_bytes},
                       {"streams", result.streams},
                       {"notes", result.notes},
                       {"graph", graph_json(result.phases, result.task)},
                       {"kernels", kernels_json(result.phases)},
                       {"sections", result.sections},
                       {"passes", tools::Json::array()}};
  for (const Launch& launch : result.launches) {
    tools::Json pass{{"steps", launch.steps},
                     {"kernel", launch.pass.tuning_key},
                     {"input", tools::json_of(launch.input)},
                     {"output", launch.output ? tools::json_of(*launch.output) : tools::Json()},
                     {"tiling", tools::json_of(launch.pass.tiling)},
                     {"tuned", launch.tuned},
                     {"reads", launch.reads},
                     {"writes", tools::or_null(launch.writes)},
                     {"projected", launch.is_projected}};
    if (options.source) pass["source"] = launch.source;
    document["passes"].push_back(pass);
  }
  return document;
}

/// What one work-item covers.
std::string item_text(const Pass& pass) {
  const Tiling& tiling = pass.tiling;
  if (pass.kernel.unit == KernelStep::Unit::stretches)
    return fmt::format("1/{} of the image", pass.grid.area());
  if (pass.kernel.unit == KernelStep::Unit::pixels)
    return fmt::format("{}x{} pixels", tiling.span, tiling.rows);
  return fmt::format("{}x{} samples", pass.item_samples, tiling.rows);
}

std::string text_of(const Options& options, const Explanation& result) {
  const std::size_t others = result.job.frames.value_or(1) - 1;
  std::string text = fmt::format("{} · {}{} · {}\n", styled(Style::bold, options.chain), result.task.input,
                                 others > 0 ? fmt::format(" and {} more frames", others) : "",
                                 to_string(result.job.graph->input()));
  text += wrapped(
      fmt::format("It would run on {}: {}.", to_string(result.choice.backend), result.choice.reason), "");
  if (result.choice.codec_on_device)
    text += "\nAny JPEG that the device can take would be decoded and encoded there too.";
  const std::size_t count = result.launches.size();
  const bool shows_graph = !is_straight(*result.job.graph->wiring) || !options.output.empty();
  text += "\n" + (shows_graph ? graph_text(graph_json(result.phases, result.task)) : "");
  text += kernels_text(kernels_json(result.phases));
  text += fmt::format("\nOn tuned it is {} pass{} in {} of device memory, for {}:\n", count,
                      count == 1 ? "" : "es", tools::bytes_text(result.device_bytes),
                      result.device ? result.device->name : "a typical GPU");
  Table table(
      {">", "steps", "reads", "writes", shows_graph ? "image" : "writes", "work-item", "group", "", ""});
  for (std::size_t i = 0; i < count; ++i) {
    const Launch& launch = result.launches[i];
    const Tiling& tiling = launch.pass.tiling;
    // A __kernel has a range of its own.
    const bool is_tiled = !launch.pass.kernel.own_launch;
    table.add({std::to_string(i + 1),
               {launch.steps, Style::cyan},
               shows_graph ? fmt::format("{}", fmt::join(launch.reads, ", ")) : "",
               shows_graph ? launch.writes : "",
               launch.output ? to_string(*launch.output) : "scratch memory",
               !is_tiled ? "" : item_text(launch.pass),
               !is_tiled ? "" : fmt::format("{}x{}", tiling.group_x, tiling.group_y),
               launch.tuned ? "from cvocl tune" : "",
               launch.is_projected ? "after project" : ""});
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
  FileJob job = file_job(options);
  Explanation result;
  if (options.inputs.empty()) add_stand_ins(job, result);
  outline(options, job, result);
  result.phases = phases_of(*result.job.graph);
  for (const SharedGraph& graph : result.phases) add_stage_notes(*graph, result);

  find_device(options, result);
  for (const SharedGraph& graph : result.phases) plan_launches(job, *graph, result);
  options.json ? print_json(json_of(options, result)) : print(text_of(options, result));
  return ExitStatus::done;
}

}  // namespace cvocl::cli
