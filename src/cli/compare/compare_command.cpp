#include "cli/compare/compare_command.hpp"

#include <fmt/format.h>

#include "cli/compare/compare_table.hpp"
#include "cli/job/job_options.hpp"
#include "cli/side_files.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/activity_bar.hpp"
#include "cli/terminal/table.hpp"
#include "io/output_file.hpp"
#include "jobs/files/outline.hpp"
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

/// The row furthest from the reference: tuned's on any device, or umat's where tuned is exact.
const tools::BackendResult& row_to_draw(const tools::Comparison& comparison) {
  const auto rank = [](const tools::BackendResult& row) {
    const double gap = row.difference.value_or(Difference()).max_levels;
    return std::tuple(gap > 0, row.backend == Backend::tuned, gap);
  };
  const tools::BackendResult* furthest = &comparison.devices.front().tuned();
  for (const tools::DeviceComparison& device : comparison.devices) {
    for (const tools::BackendResult& row : device.rows) {
      if (rank(row) > rank(*furthest)) furthest = &row;
    }
  }
  return *furthest;
}

FileTask only_task(const Options& options, const FileJob& job) {
  if (options.shard.count > 1) throw UsageError("--shard splits many files, and this comparison has one");
  FileTask task = plan_files(file_request(options, job)).at(0);
  if (task.action == FileTask::Action::fail) throw IoError(task.reason);
  return task;
}

class ImageComparison {
 public:
  ImageComparison(const Options& options, const ComparedFrame* frame)
      : options_(options),
        frame_(frame),
        job_(file_job(options)),
        task_(only_task(options, job_)),
        bar_(!options.quiet) {
    if (!options.against.empty()) against_ = parse_chain(options.against);
    std::vector<std::string> inputs = files_of(job_.chain());
    std::ranges::copy(files_of(against_), std::back_inserter(inputs));
    inputs.push_back(task_.input);
    refuse_overwriting({task_.output(), options.diff, options.report}, inputs);
    if (!options.diff.empty()) find_format(extension_of(options.diff));
  }

  ExitStatus run() {
    if (frame_ != nullptr) still_.pixels = frame_->pixels;
    if (frame_ == nullptr) read();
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
    return comparison_.within_tolerance() ? ExitStatus::done : ExitStatus::wrong_pixels;
  }

 private:
  void read() {
    start_codecs();
    decode_ms_ = tools::elapsed_ms([&] { still_ = read_still(task_.input, job_.read); });
    if (still_.page_count > 1) {
      still_.warnings.push_back(
          fmt::format("--compare takes only the first of its {} pages", still_.page_count));
    }
    log_warnings(task_.input, still_.warnings);
  }

  void measure() {
    const Shape shape = Shape::of(still_.pixels);
    const FrameTask frame = first_frame_of(job_, task_, shape);
    tools::CompareRequest request{
        .graph = frame.graph,
        .against = against_.empty() ? nullptr : tools::graph_to_measure(against_, shape),
        .ports = ports_for(*frame.graph, {still_.pixels}, frame.pictures),
        .effort = {.runs = options_.runs},
        .progress = bar_.part()};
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
    if (task_.action == FileTask::Action::filter && !task_.output().empty()) write_output();
    if (!options_.diff.empty()) {
      const tools::BackendResult& row = row_to_draw(comparison_);
      const cv::Mat picture = tools::draw_difference(row.output, comparison_.reference);
      log_warnings(options_.diff, write_still(options_.diff, picture, {}, {.quality = 100}));
      written_.push_back(fmt::format("{} ({} against the reference)", options_.diff, to_string(row.backend)));
    }
    if (!options_.report.empty()) {
      write_text_file(options_.report, tools::comparison_page(options_.chain, task_.input, still_.pixels,
                                                              comparison_, sweeps()));
      written_.push_back(options_.report);
    }
  }

  void write_output() {
    const tools::DeviceComparison& device = comparison_.devices.front();
    const bool umat =
        options_.backend == Backend::umat && against_.empty() && device.row(Backend::umat) != nullptr;
    const tools::BackendResult& row = umat ? *device.row(Backend::umat) : device.tuned();
    WriteOptions write = job_.write;
    write.format = task_.result().format != nullptr ? task_.result().format : &find_format("png");
    Warnings warnings;
    encode_ms_ = tools::elapsed_ms(
        [&] { warnings = write_still(task_.output(), row.output, still_.metadata, write); });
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
    if (against_.empty() && comparison_.devices.front().row(Backend::cpu) != nullptr)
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
    if (!against_.empty()) document["against"] = options_.against;
    document.update(tools::json_of(comparison_));
    document.update({{"decode_ms", decode_ms_},
                     {"encode_ms", tools::or_null(encode_ms_)},
                     {"opencl_start_ms", start_ms_}});
    if (frame_ != nullptr) frame_->amend(document);
    print_json(document);
  }

  void print_tables() const {
    std::string text = fmt::format("{}{} · {} · {}\n", styled(Style::bold, options_.chain),
                                   against_.empty() ? "" : " against " + options_.against, task_.input,
                                   to_string(Shape::of(still_.pixels)));
    if (frame_ != nullptr) text += frame_->text;
    text += compare_tables(comparison_);
    const std::string left_out =
        fmt::format("starting OpenCL {}, decoding {}{}", time_text(start_ms_), time_text(decode_ms_),
                    encode_ms_ ? ", encoding " + time_text(*encode_ms_) : "");
    text += styled(Style::dim,
                   fmt::format("Not in these times: {}.",
                               frame_ != nullptr ? "starting OpenCL, decoding and encoding" : left_out));
    for (const std::string& file : written_) text += "\nwrote " + file;
    print(text + "\n");
  }

  const Options& options_;
  const ComparedFrame* frame_;
  FileJob job_;
  FileTask task_;
  ActivityBar bar_;
  ParsedChain against_;
  Still still_;
  std::map<int, PlanOptions> plans_;
  tools::Comparison comparison_;
  double decode_ms_ = 0;
  double start_ms_ = 0;
  std::optional<double> encode_ms_;
  std::vector<std::string> written_;
};

}  // namespace

ExitStatus compare_command(const Options& options, const ComparedFrame* frame) {
  return ImageComparison(options, frame).run();
}

}  // namespace cvocl::cli
