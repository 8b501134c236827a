#include "jobs/batch_entry.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cvocl {

std::variant<BatchItem, std::string> BatchEntry::item_for(const FrameTask& task,
                                                          const DeviceLanes::Batches& batches,
                                                          const MemoryLimits& limits) {
  const Graph& graph = *task.graph;
  if (!graph.wiring->carried.empty()) return "the job looks back at earlier frames";
  if (std::ranges::any_of(graph.shapes,
                          [&](const Shape& shape) { return shape.bytes() > limits.large_image; }))
    return "the image runs in strips";
  if (graph.awaited_survey()) return "a step depends on the pixels";
  BatchItem item{.time = task.time, .fill = task.fill, .pictures = task.pictures};
  try {
    item.plan = plans_.share(task.graph, [&] {
      return BatchPlan::make(task.graph, batches.target, batches.options, *batches.trials);
    });
  } catch (const DeviceError& error) {
    return error.what();
  }
  if (!item.plan) return "a raw kernel needs buffers of its own";
  return item;
}

std::variant<jpeg::Source, std::string> jpeg_source_of(const StillReader& reader) {
  const std::optional<StoredJpeg> stored = reader.stored_jpeg();
  if (!stored) return "it is neither gray nor YCbCr";
  const auto parsed = jpeg::parse_header(stored->bytes);
  const auto* header = std::get_if<jpeg::Header>(&parsed);
  const Shape frame = reader.shape();
  const cv::Size size = stored->turn.transpose ? cv::Size(frame.height, frame.width) : frame.size();
  if (header != nullptr && header->size == size && header->components == frame.channels)
    return jpeg::Source{*header, stored->turn};
  return fmt::format("it {}", header != nullptr ? jpeg::kDamaged : std::get<jpeg::Refusal>(parsed));
}

std::optional<std::string> why_too_large(const BatchItem& item, const DeviceLanes::Batches& batches,
                                         int quality) {
  const std::optional<std::size_t> bytes = item.device_bytes(quality);
  if (!bytes) return "the image is too large for the encoder";
  if (*bytes <= batches.most_bytes) return std::nullopt;
  return fmt::format("it needs {} MiB of device memory, and may have {}", *bytes >> 20,
                     batches.most_bytes >> 20);
}

BatchLoad::BatchLoad(const BatchItem& item, const StillReader& reader, bool holds_pictures_open, int quality)
    : device_bytes_(item.device_bytes(quality).value()) {
  // What a file counts at least: for its reader and its descriptions, and more where it keeps a descriptor
  // open.
  constexpr std::size_t kLeastHostBytes = 16 << 10;
  constexpr std::size_t kLeastHostBytesIfOpen = kHostBytes / 4;
  const std::optional<StoredJpeg> stored = reader.stored_jpeg();
  host_bytes_ = std::max({item.host_bytes(), stored ? stored->bytes.size() : 0,
                          !stored || holds_pictures_open ? kLeastHostBytesIfOpen : kLeastHostBytes});
}

bool BatchLoad::has_room_for(const BatchLoad& more, const DeviceLanes::Batches& batches) const {
  return host_bytes_ + more.host_bytes_ <= kHostBytes &&
         device_bytes_ + more.device_bytes_ <= batches.usual_bytes;
}

void BatchLoad::add(const BatchLoad& more) {
  host_bytes_ += more.host_bytes_;
  device_bytes_ += more.device_bytes_;
}

}  // namespace cvocl
