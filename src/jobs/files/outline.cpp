#include "jobs/files/outline.hpp"

#include <algorithm>
#include <filesystem>

#include "jobs/sequence.hpp"

namespace cvocl {

std::vector<const FileTask*> stills_to_filter(std::span<const FileTask> tasks) {
  std::vector<const FileTask*> stills;
  for (const FileTask& task : tasks) {
    if (task.action == FileTask::Action::filter && !task.video) stills.push_back(&task);
  }
  return stills;
}

FrameTask first_frame_of(const FileJob& job, const FileTask& task, const Shape& shape,
                         std::optional<double> file_white) {
  Pictures pictures(job.pictures, task.fields, job.read);
  Sequence sequence(job.recipe, &pictures);
  sequence.set_file_white(file_white);
  FrameTask frame = sequence.next(shape, {}, {});
  frame.history = nullptr;
  return frame;
}

JobOutline outline_stills(const FileJob& job, std::span<const FileTask* const> stills, const FileTask& task,
                          const StillReader& first) {
  return {.graph = first_frame_of(job, task, first.shape(), first.stored_white()).graph,
          .frames = stills.size() - 1 + first.page_count(),
          .device_named = !job.run.device.empty(),
          .relative_size = relative_size(stills, first.shape(), job.read)};
}

double relative_size(std::span<const FileTask* const> queue, const Shape& first, const ReadOptions& read) {
  constexpr std::size_t kMostSamples = 8;
  const std::size_t others = queue.size() - 1;
  const std::size_t samples = std::min(others, kMostSamples);
  double sum = 1;
  for (std::size_t i = 1; i <= samples; ++i) {
    const std::string& path = queue[i * others / samples]->input;
    std::error_code missing;
    double ratio = 1;
    try {
      // A pipe can be read only once.
      if (std::filesystem::is_regular_file(path, missing)) {
        ratio = 1.0 * StillReader(path, read).shape().bytes() / first.bytes();
      }
    } catch (const Error&) {
      // The file is reported when its turn comes.
    }
    sum += ratio * others / samples;
  }
  return sum / queue.size();
}

}  // namespace cvocl
