#include "jobs/files/file_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/interrupt.hpp"
#include "jobs/files/outline.hpp"
#include "jobs/files/still_outputs.hpp"
#include "jobs/sequence.hpp"
#include "jobs/stopwatch.hpp"
#include "ocl/build_error.hpp"
#include "runtime/host.hpp"
#include "runtime/serial_opencv.hpp"

namespace cvocl {
namespace {

/// Whether the input goes nowhere but into steps that scale it.
bool only_scales_input(const Wiring& wiring) {
  const auto takes_as_operand = [&](const Wiring::Node& node) {
    return std::ranges::any_of(node.operands,
                               [&](const auto& operand) { return operand.second == wiring.in; });
  };
  return std::ranges::all_of(wiring.nodes,
                             [&](const Wiring::Node& node) {
                               return (node.input != wiring.in || node.link.filter.scaling_to) &&
                                      !takes_as_operand(node);
                             }) &&
         std::ranges::count(wiring.outputs, wiring.in, &Wiring::Output::value) == 0 &&
         std::ranges::count(wiring.carried, wiring.in, &Wiring::Carried::of) == 0;
}

/// Has the codec do most of the leading resizes. The recipe that it returns ends at the same sizes.
SharedRecipe shrink_on_load(const SharedRecipe& recipe, StillReader& reader) {
  const Shape full = reader.shape();
  Wiring exact = recipe->wiring();
  cv::Size largest(1, 1);
  for (Wiring::Node& node : exact.nodes) {
    if (node.input != exact.in) continue;
    const cv::Size size = bind_chain({{node.link.filter, node.link.args}}, full).result().size();
    largest = {std::max(largest.width, size.width), std::max(largest.height, size.height)};
    node.link.args = node.link.filter.scaling_to(node.link.args, size);
  }
  reader.shrink_toward(largest);
  return reader.shape() == full ? recipe : std::make_shared<const Recipe>(std::move(exact));
}

/// Calls `filtered` once it has no more use for a device.
void filter_file(const FileJob& job, const FileTask& task, StillReader& reader, Worker& worker,
                 const std::function<void()>& filtered, FileResult& result) {
  result.input = reader.shape();
  Pictures pictures(job.pictures, task.fields, job.read);
  Sequence sequence(job.fast_shrink ? shrink_on_load(job.recipe, reader) : job.recipe, &pictures);
  StillOutputs outputs(job, task, reader.metadata(), &reader.format());
  const int count = reader.page_count();
  result.pages = outputs.need_all_frames() ? count : 1;
  const auto filter = [&](const FrameTask& frame, std::optional<int> page, bool is_last) {
    FrameResult done = worker.filter(frame);
    if (is_last) filtered();
    if (page.value_or(0) == 0) result.output = frame.graph->result();
    result.add(done, count > 1 ? page : std::nullopt, std::nullopt);
    const Stopwatch clock;
    outputs.write_own_files(done, page.value_or(0));
    outputs.collect(done, is_last);
    result.encode_seconds += clock.seconds();
  };
  for (int page = 0; page < result.pages; ++page) {
    reader.seek(page);
    sequence.set_file_white(reader.stored_white());
    filter(sequence.next(reader.shape(), reader.time(), [&](cv::Mat& into) { reader.read(into); }), page,
           page + 1 == result.pages && !sequence.has_projections());
  }
  if (const std::optional<FrameTask> last = sequence.after_last()) filter(*last, std::nullopt, true);
  const Wiring& wiring = job.recipe->wiring();
  if (!wiring.outputs.empty() && wiring.is_projected[wiring.outputs.back().value]) result.pages = 1;
  add_warnings(result.warnings, reader.warnings());
  add_warnings(result.warnings, pictures.warnings());
  const Stopwatch clock;
  outputs.finish(count, result);
  result.encode_seconds += clock.seconds();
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
      return outline_stills(job, queue, *task, *file.reader);
    } catch (const Error&) {
      if (!file.reader) file.failure = std::current_exception();
    }
  }
  return {.frames = queue.size(), .device_named = !job.run.device.empty()};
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

void FileResult::add(FrameResult& frame, std::optional<int> page, std::optional<FramePlace> time) {
  report.add(frame.report);
  add_warnings(warnings, frame.report.notes);
  kept_any |= std::ranges::any_of(frame.rows, &Row::is_kept) ||
              std::ranges::any_of(frame.images, [](const cv::Mat& image) { return !image.empty(); });
  for (Row& row : frame.rows) rows.push_back({std::move(row), page, time});
}

BackendChoice run_files(const FileJob& job, std::span<const FileTask> tasks,
                        const std::function<void(const FileTask&, const FileResult&)>& finished) {
  if (job.fast_shrink && !only_scales_input(job.recipe->wiring())) {
    throw UsageError(
        "--fast-shrink needs a chain that starts with resize, as in resize:fit=512x512, and uses the input "
        "nowhere else");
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
