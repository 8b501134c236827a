#include "cli/compare/compare_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "cli/compare/compare_table.hpp"
#include "cli/job/job_options.hpp"
#include "cli/job/run_command.hpp"
#include "cli/side_files.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/activity_bar.hpp"
#include "cli/terminal/table.hpp"
#include "io/output_file.hpp"
#include "jobs/input_wishes.hpp"
#include "runtime/host.hpp"
#include "runtime/surveys.hpp"
#include "tools/compare/differences.hpp"
#include "tools/compare/findings.hpp"
#include "tools/report/report.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

using tools::time_text;

/// Strips would put transfers into the compute time.
void refuse_unless_it_fits(const Options& options, const tools::CompareRequest& request) {
  for (const ocl::DeviceInfo& device : request.devices) {
    const MemoryNeed need =
        device_memory_need(Backend::tuned, *request.graph, target_of(device), {!options.no_fuse});
    const std::size_t limit = options.max_device_memory.value_or(device.global_memory);
    if (need.total <= limit && need.allocation <= device.max_allocation) continue;
    throw DeviceError(
        fmt::format("--compare times whole images, and this one needs {} on {}, which {}; compare a "
                    "smaller image",
                    tools::bytes_text(need.total), device.name,
                    options.max_device_memory ? "--max-device-memory forbids" : "has too little"));
  }
}

void refuse_cpu_stages(const tools::Comparison& comparison) {
  for (const tools::DeviceComparison& device : comparison.devices) {
    for (const tools::BackendResult& row : device.rows) {
      if (row.backend == Backend::cpu || row.cpu_stages().empty()) continue;
      throw DeviceError(fmt::format("--strict: {} ran {} on the CPU", to_string(row.backend),
                                    fmt::join(row.cpu_stages(), ", ")));
    }
  }
}

struct Drawing {
  std::string subject;
  cv::Mat actual;
  cv::Mat reference;
};

/// What lies furthest from its reference: an output of tuned on any device, or umat's result where tuned is
/// exact.
Drawing to_draw(const tools::Comparison& comparison) {
  Drawing drawing{"tuned", comparison.devices.front().tuned().output, comparison.reference};
  std::tuple furthest(false, true, 0.0);
  const auto offer = [&](const std::optional<Difference>& difference, Backend backend, Drawing other) {
    const double gap = difference.value_or(Difference()).max_levels;
    if (std::tuple(gap > 0, backend == Backend::tuned, gap) <= furthest) return;
    furthest = {true, backend == Backend::tuned, gap};
    drawing = std::move(other);
  };
  for (const tools::DeviceComparison& device : comparison.devices) {
    for (const tools::BackendResult& row : device.rows)
      offer(row.difference, row.backend,
            {std::string(to_string(row.backend)), row.output, comparison.reference});
    for (const tools::CheckedOutput& output : device.checked.outputs)
      offer(output.difference, Backend::tuned, {"tuned's " + output.name, output.tuned, output.reference});
  }
  return drawing;
}

FileTask only_task(const Options& options, FileJob& job) {
  if (options.shard.count > 1) throw UsageError("--shard splits many files, and this comparison has one");
  FileTask task = plan_job(file_request(options, job), job).at(0);
  if (task.action == FileTask::Action::fail) throw IoError(task.reason);
  refuse_clashing_side_files(options, job, task);
  return task;
}

class ImageComparison {
 public:
  ImageComparison(const Options& options, const ComparedVideo* video)
      : options_(options),
        video_(video),
        job_(video != nullptr ? video->job : file_job(options)),
        task_(video != nullptr ? video->task : only_task(options, job_)),
        against_(job_against(options, job_)),
        bar_(!options.quiet) {}

  ExitStatus run() {
    if (video_ != nullptr)
      still_ = {video_->frames[video_->detailed].pixels, video_->frames[video_->detailed].metadata};
    if (video_ == nullptr) read();
    measure();
    if (options_.strict) refuse_cpu_stages(comparison_);
    // The figures are printed even if a file cannot be written.
    std::exception_ptr failure;
    try {
      write_files();
    } catch (const IoError&) {
      failure = std::current_exception();
    }
    bar_.erase();
    options_.json ? print_document() : print_tables();
    if (failure) std::rethrow_exception(failure);
    const ExitStatus written =
        writes_by_job() ? write_after_comparing(options_, job_, {task_}) : ExitStatus::done;
    return comparison_.within_tolerance() ? written : ExitStatus::wrong_pixels;
  }

 private:
  [[nodiscard]] static bool depends_on_all_pages(const FileJob& job) {
    return !job.recipe->wiring().carried.empty() || job.recipe->wiring().options.numbers;
  }

  [[nodiscard]] bool writes() const {
    const auto is_named = [](const OutputName& output) { return !output.name.text().empty(); };
    return task_.action == FileTask::Action::filter &&
           (!options_.table.empty() || std::ranges::any_of(task_.outputs, is_named));
  }

  /// Whether there is more to write than the result that was timed.
  [[nodiscard]] bool writes_by_job() const {
    const Wiring& wiring = job_.recipe->wiring();
    const auto has_conditions = [](const Wiring::Output& output) { return !output.conditions.empty(); };
    return writes() && (video_ != nullptr || !options_.table.empty() || task_.outputs.size() > 1 ||
                        !wiring.options.result || task_.result().name.had_fields() || pages_.size() > 1 ||
                        !wiring.tilings.empty() || std::ranges::any_of(wiring.outputs, has_conditions));
  }

  void read() {
    start_codecs();
    const bool takes_all = depends_on_all_pages(job_) || (against_ && depends_on_all_pages(*against_));
    decode_ms_ = tools::elapsed_ms([&] {
      StillReader reader(task_.input, job_.read);
      for (int page = 0; page < (takes_all ? reader.page_count() : 1); ++page) {
        reader.seek(page);
        if (!has_room_for_frame(pages_.size(), reader.shape())) break;
        reader.read(pages_.emplace_back(tools::CapturedFrame{{}, reader.time(), reader.metadata()}).pixels);
      }
      still_ = {pages_.front().pixels, reader.metadata(), reader.page_count(), reader.warnings()};
    });
    if (still_.page_count > 1 && !takes_all) {
      still_.warnings.push_back(
          fmt::format("--compare takes only the first of its {} pages", still_.page_count));
    }
    if (task_.input == "-" && writes_by_job()) {
      throw UsageError("--compare uses up standard input, so nothing is left for these outputs; name a file");
    }
    log_warnings(task_.input, still_.warnings);
  }

  void measure() {
    tools::CompareRequest request{.effort = {.runs = options_.runs}, .progress = bar_.part()};
    const FrameTime time = video_ != nullptr ? video_->frames[video_->detailed].time : FrameTime();
    const auto bind = [&](const FileJob& job) {
      Pictures pictures(job.pictures, task_.fields, job.read);
      Sequence sequence(job.recipe, task_.seed, &pictures);
      sequence.set_metadata(still_.metadata);
      const FrameTask frame = sequence.next(Shape::of(still_.pixels), time, {});
      const Ports ports = ports_for(*frame.graph, {still_.pixels}, frame.pictures);
      return std::pair(surveyed_on_cpu(frame.graph, ports.inputs), ports);
    };
    std::tie(request.graph, request.ports) = bind(job_);
    result_metadata_ = result_metadata(*request.graph, still_.metadata);
    FrameReport heard;
    heard.hear(*request.graph);
    log_warnings(task_.input, heard.warnings);
    log_hints(heard.hints);
    if (!job_.recipe->wiring().tilings.empty()) log_info("after tile, --compare takes the first tile");
    if (against_) std::tie(request.against, request.against_ports) = bind(*against_);
    const tools::ComparedSequence sequence{
        job_, against_ ? &*against_ : nullptr, task_,
        video_ != nullptr ? video_->frames : std::span<const tools::CapturedFrame>(pages_)};
    const auto projects = [](const SharedGraph& graph) {
      return graph && !graph->wiring->projections.empty();
    };
    if (sequence.frames.size() > 1 || projects(request.graph) || projects(request.against))
      request.sequence = &sequence;
    // With no CPU to check a user's kernel against, the devices check each other.
    const bool all = options_.device.empty() && !request.graph->runs_on_cpu();
    start_ms_ =
        tools::elapsed_ms([&] { request.devices = ocl::select_devices(all ? "all" : options_.device); });
    if (all) {
      const int first = ocl::select_devices("").front().index;
      std::stable_partition(request.devices.begin(), request.devices.end(),
                            [&](const auto& device) { return device.index == first; });
    }
    refuse_unless_it_fits(options_, request);
    for (const ocl::DeviceInfo& device : request.devices)
      plans_[device.index] = {!options_.no_fuse, stored_tuning(device)};
    request.plan_options = [&](const ocl::DeviceInfo& device) { return plans_.at(device.index); };
    comparison_ = tools::compare(request);
    start_ms_ += comparison_.devices.front().open_ms;
  }

  void write_files() {
    if (writes() && !writes_by_job()) write_output();
    if (!options_.diff.empty()) {
      const Drawing drawing = to_draw(comparison_);
      const cv::Mat picture = tools::draw_difference(drawing.actual, drawing.reference);
      log_warnings(options_.diff, write_still(options_.diff, picture, {}, {.quality = 100}));
      written_.push_back(fmt::format("{} ({} against the reference)", options_.diff, drawing.subject));
    }
    if (!options_.report.empty()) {
      write_text_file(options_.report, tools::comparison_page(options_.chain, task_.input, still_.pixels,
                                                              comparison_, sweeps()));
      written_.push_back(options_.report);
    }
  }

  void write_output() {
    const tools::DeviceComparison& device = comparison_.devices.front();
    const bool umat = options_.backend == Backend::umat && !against_ && device.row(Backend::umat) != nullptr;
    const tools::BackendResult& row = umat ? *device.row(Backend::umat) : device.tuned();
    WriteOptions write = job_.write;
    write.format = task_.result().format != nullptr ? task_.result().format : &find_format("png");
    Warnings warnings;
    encode_ms_ = tools::elapsed_ms(
        [&] { warnings = write_still(task_.output(), row.output, result_metadata_, write); });
    bar_.erase();
    log_warnings(task_.output(), warnings);
    written_.push_back(fmt::format("{} (from {})", task_.output(), to_string(row.backend)));
  }

  /// The chain on this image cropped and mirror-tiled, for the report's chart.
  std::vector<tools::SuiteResult> sweeps() {
    tools::SuiteRequest request;
    request.transfers = request.matmul = false;
    request.image = still_.pixels;
    request.progress = bar_.part();
    // The suite takes no further picture, and intensities in levels.
    const Wiring& wiring = job_.recipe->wiring();
    if (!against_ && comparison_.devices.front().row(Backend::cpu) != nullptr && wiring.pictures.empty() &&
        !wiring.options.raw_units)
      request.filters = {{options_.chain}};
    const cv::Size size = still_.pixels.size();
    for (const double scale : {0.125, 0.25, 0.5, 1.0, 2.0}) {
      const cv::Size scaled(cvRound(size.width * scale), cvRound(size.height * scale));
      if (scale == 1 || (scaled.area() >= 64 * 64 && (scale < 1 || scaled.area() <= 3840 * 2160)))
        request.sizes.push_back(scaled);
    }
    std::vector<tools::SuiteResult> results;
    for (const tools::DeviceComparison& device : comparison_.devices) {
      request.options = plans_.at(device.device.index);
      results.push_back(tools::run_suite(device.device, request));
    }
    return results;
  }

  void print_document() const {
    tools::Json document{{"chain", options_.chain}, {"input", tools::json_of(Shape::of(still_.pixels))}};
    document["input"]["path"] = task_.input;
    if (against_) document["against"] = options_.against;
    document.update(tools::json_of(comparison_));
    document.update({{"decode_ms", decode_ms_},
                     {"encode_ms", tools::or_null(encode_ms_)},
                     {"opencl_start_ms", start_ms_}});
    if (video_ != nullptr) video_->amend(document);
    print_json(document);
  }

  void print_tables() const {
    std::string text = fmt::format("{}{} · {} · {}\n", styled(Style::bold, options_.chain),
                                   against_ ? " against " + options_.against : "", task_.input,
                                   to_string(Shape::of(still_.pixels)));
    if (video_ != nullptr) text += video_->text;
    text += compare_tables(comparison_);
    const std::string left_out =
        fmt::format("starting OpenCL {}, decoding {}{}", time_text(start_ms_), time_text(decode_ms_),
                    encode_ms_ ? ", encoding " + time_text(*encode_ms_) : "");
    text += styled(Style::dim,
                   fmt::format("Not in these times: {}.",
                               video_ != nullptr ? "starting OpenCL, decoding and encoding" : left_out));
    if (!job_.recipe->wiring().projections.empty())
      text +=
          "\nThe times are those of one page or frame. The steps after project are checked, but not timed.";
    for (const std::string& file : written_) text += "\nwrote " + file;
    print(text + "\n");
  }

  const Options& options_;
  const ComparedVideo* video_;
  FileJob job_;
  FileTask task_;
  std::optional<FileJob> against_;
  ActivityBar bar_;
  std::vector<tools::CapturedFrame> pages_;
  Still still_;
  std::map<int, PlanOptions> plans_;
  Metadata result_metadata_;
  tools::Comparison comparison_;
  double decode_ms_ = 0;
  double start_ms_ = 0;
  std::optional<double> encode_ms_;
  std::vector<std::string> written_;
};

}  // namespace

ExitStatus compare_command(const Options& options, const ComparedVideo* video) {
  return ImageComparison(options, video).run();
}

std::optional<FileJob> job_against(const Options& options, const FileJob& job) {
  if (options.against.empty()) return std::nullopt;
  FileJob against = job;
  against.recipe =
      std::make_shared<const Recipe>(parse_chain(options.against, {.raw_units = options.raw_units}),
                                     WiringOptions{.raw_units = options.raw_units});
  Warnings warnings;
  against.pictures = load_fixed_pictures(against.recipe->wiring(), job.read, warnings);
  std::ranges::for_each(warnings, log_warning);
  return against;
}

void refuse_clashing_side_files(const Options& options, const FileJob& job, const FileTask& task) {
  std::vector<std::string> read{task.input};
  const auto add_files = [&](const Wiring& wiring) {
    std::ranges::copy(files_of(wiring.chain), std::back_inserter(read));
    for (const Wiring::Picture& picture : wiring.pictures)
      read.push_back(picture.name.filled(task.fields).text());
  };
  add_files(job.recipe->wiring());
  if (!options.against.empty())
    add_files(wire(parse_chain(options.against, {.raw_units = options.raw_units})));
  std::vector<std::string> written;
  for (const OutputName& output : task.outputs)
    std::ranges::copy(output.files(), std::back_inserter(written));
  written.insert(written.end(), {file_request(options, job).table, options.diff, options.report});
  refuse_overwriting(written, read);
  if (options.diff.empty()) return;
  find_format(extension_of(options.diff));
  if (job.recipe->wiring().outputs.empty())
    throw UsageError("--diff draws pixels, and this chain gives only numbers; leave out --table");
}

bool has_room_for_frame(std::size_t count, const Shape& shape) {
  // As much again goes to the CPU's results.
  if (count < std::max<std::size_t>(1, usable_memory() / 8 / shape.bytes())) return true;
  log_warning(fmt::format("only the first {} frames fit in memory, and are compared", count));
  return false;
}

}  // namespace cvocl::cli
