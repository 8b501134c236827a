#include "jobs/files/file_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/interrupt.hpp"
#include "jobs/files/outline.hpp"
#include "jobs/stopwatch.hpp"
#include "ocl/build_error.hpp"
#include "runtime/serial_opencv.hpp"

namespace cvocl {
namespace {

/// Has the codec do most of a leading resize. The chain that it returns ends at the same size as `chain`.
SharedChain shrink_on_load(const SharedChain& chain, StillReader& reader) {
  const Shape full = reader.shape();
  const cv::Size target = bind_chain({chain->front()}, full).front().output.size();
  reader.shrink_toward(target);
  if (reader.shape() == full) return chain;
  const Args& args = chain->front().args;
  ParsedChain exact = *chain;
  exact.front() = parse_chain(fmt::format("resize:{}x{}{}", target.width, target.height,
                                          args.has("method") ? ":method=" + args.text("method") : ""))
                      .front();
  return std::make_shared<const ParsedChain>(std::move(exact));
}

/// Calls `filtered` once it has no more use for a device.
void filter_file(const FileJob& job, const FileTask& task, StillReader& reader, Worker& worker,
                 const std::function<void()>& filtered, FileResult& result) {
  WriteOptions options = job.write;
  options.format = task.format != nullptr ? task.format : &reader.format();
  result.input = reader.shape();
  result.pages = reader.page_count();
  if (result.pages > 1 && !task.output.empty() && options.format->pages == StillFormat::Pages::one) {
    result.warnings.push_back(
        fmt::format("{} holds one page; only the first of {} is written. TIFF, WebP and GIF hold them all",
                    options.format->name, result.pages));
    result.pages = 1;
  }
  const SharedChain chain = job.fast_shrink ? shrink_on_load(job.chain, reader) : job.chain;

  std::vector<cv::Mat> pages;
  for (int page = 0; page < result.pages; ++page) {
    reader.seek(page);
    auto [pixels, report] =
        worker.filter(chain, reader.shape(), reader.time(), [&](cv::Mat& into) { reader.read(into); });
    if (page == 0) result.output = Shape::of(pixels);
    if (!task.output.empty()) pages.push_back(page + 1 < result.pages ? pixels.clone() : pixels);
    add_warnings(result.warnings, report.execution.notes);
    report.decode_seconds += result.report.decode_seconds;
    report.filter_seconds += result.report.filter_seconds;
    result.report = std::move(report);
  }
  filtered();
  add_warnings(result.warnings, reader.warnings());
  if (task.output.empty()) return;
  const Stopwatch clock;
  add_warnings(result.warnings, write_still(task.output, pages, reader.metadata(), options));
  result.encode_seconds = clock.seconds();
}

/// A file that was opened ahead of its turn. It is not opened again, since it may be a pipe.
struct Opened {
  std::unique_ptr<StillReader> reader;
  std::exception_ptr failure;
};

/// Reads headers until one fits the chain.
JobOutline outline_job(const FileJob& job, std::span<const FileTask* const> queue,
                       std::vector<Opened>& opened) {
  constexpr std::size_t kMostTries = 16;

  for (const FileTask* task : queue.first(std::min(queue.size(), kMostTries))) {
    Opened& file = opened.emplace_back();
    try {
      file.reader = std::make_unique<StillReader>(task->input, job.read);
      return outline_stills(job, queue, *file.reader);
    } catch (const Error&) {
      if (!file.reader) file.failure = std::current_exception();
    }
  }
  return {.chain = *job.chain, .frames = queue.size(), .device_named = !job.run.device.empty()};
}

RunSettings settings_for(const FileJob& job, const BackendChoice& choice, std::size_t files, int workers) {
  // On an H200's host, a 4K frame takes 6 ms in ordinary memory and holds up all others. Staging takes 9 ms
  // of any core, and pinning a buffer holds up the device for 14 ms.
  constexpr std::size_t kLeastFilesToStage = 16;
  constexpr std::size_t kLeastFilesPerWorkerToPin = 24;
  // As many 4K frames as a core decodes while a GPU's driver starts.
  constexpr std::size_t kSpareWorkersPerCore = 7;
  RunSettings settings = job.run;
  settings.in_place = true;
  settings.transfers = files >= kLeastFilesPerWorkerToPin * workers ? Transfers::pinned
                       : files >= kLeastFilesToStage                ? Transfers::staged
                                                                    : Transfers::direct;
  if (choice.backend != Backend::cpu && !job.jobs && !gpu_nodes().empty()) {
    settings.spare_workers =
        static_cast<int>(std::min(files - workers, kSpareWorkersPerCore * usable_cores()));
  }
  return settings;
}

}  // namespace

BackendChoice run_files(const FileJob& job, std::span<const FileTask> tasks,
                        const std::function<void(const FileTask&, const FileResult&)>& finished) {
  if (job.fast_shrink && job.chain->front().filter.name != "resize") {
    throw UsageError("--fast-shrink needs a chain that starts with resize, as in resize:fit=512x512");
  }
  const std::vector<const FileTask*> queue = stills_to_filter(tasks);
  if (queue.empty()) return {Backend::cpu, "there is nothing to filter"};

  std::vector<Opened> opened;
  const BackendChoice choice =
      choose_backend(job.run.backend, job.run.backend ? JobOutline{} : outline_job(job, queue, opened));
  // The extra workers keep the cores busy while others wait for the device or the disk.
  const int wanted = job.jobs.value_or(usable_cores() + (choice.backend == Backend::cpu ? 0 : 2));
  const int workers = static_cast<int>(std::min<std::size_t>(wanted, queue.size()));
  std::optional<SerialOpenCv> serial;
  if (workers > 1 && workers >= usable_cores()) serial.emplace();

  const RunSettings settings = settings_for(job, choice, queue.size(), workers);
  Runner runner(settings, choice, workers);
  // In a short job their frames leave the cores work to do while the device closes. A long one takes its
  // memory back.
  const bool spares_stay = settings.transfers != Transfers::pinned;
  // Each worker has a first file of its own, so every device takes part however late it starts.
  std::atomic<std::size_t> next = workers;
  std::atomic<std::size_t> unfiltered = queue.size();
  std::mutex finished_mutex;
  runner.run([&](Worker& worker) {
    for (std::size_t index = worker.is_spare() ? next++ : worker.index();
         index < queue.size() && !runner.stopping(); index = next++) {
      const FileTask& task = *queue[index];
      FileResult result;
      const auto filtered = [&] {
        if (--unfiltered == 0) runner.close_devices();
      };
      try {
        Opened file = index < opened.size() ? std::move(opened[index]) : Opened{};
        if (file.failure) std::rethrow_exception(file.failure);
        if (!file.reader) file.reader = std::make_unique<StillReader>(task.input, job.read);
        filter_file(job, task, *file.reader, worker, filtered, result);
      } catch (const Interrupted&) {
        return;
      } catch (const MisfitError&) {
        result.failure = std::current_exception();
      } catch (const UsageError&) {
        throw;
      } catch (const ocl::BuildError&) {
        throw;
      } catch (const DeviceError&) {
        // It is the job's failure and not the file's if no device is there to use.
        if (runner.choice().backend == Backend::cpu) throw;
        result.failure = std::current_exception();
      } catch (const std::exception&) {
        result.failure = std::current_exception();
      }
      const std::scoped_lock lock(finished_mutex);
      finished(task, result);
      if (worker.is_spare() && !spares_stay) return;
    }
  });
  return runner.choice();
}

}  // namespace cvocl
