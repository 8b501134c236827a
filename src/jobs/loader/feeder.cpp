#include "jobs/loader/feeder.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/padding.hpp"
#include "jobs/sequence.hpp"
#include "ocl/memory.hpp"

namespace cvocl {
namespace {

/// The order of the channels makes no difference to a batch.
Shape stored_shape(Shape shape) {
  shape.order = ChannelOrder::rgb;
  return shape;
}

/// For a chain whose surveys find something that a later step cannot take.
const Execution& run_blaming_the_image(GraphExecutor& executor, Ports& ports) try {
  return executor.run(ports);
} catch (const UsageError& error) {
  throw MisfitError(error.what());
}

}  // namespace

/// A file with its header read, and its graph bound.
struct Feeder::Opened {
  std::size_t slot = 0;
  std::unique_ptr<StillReader> reader;
  std::unique_ptr<Pictures> pictures;
  FrameTask task;

  void note_result(Filling& batch, const Graph& graph) const {
    Filling::Slot& own = batch.slots[slot];
    own.shape = stored_shape(graph.result());
    FrameReport report;
    report.hear(graph);
    own.warnings = reader->warnings();
    for (const Warnings& more : {pictures->warnings(), report.hints, report.warnings})
      add_warnings(own.warnings, more);
  }
};

Feeder::Feeder(const FeedJob& job) : job_(job), recipe_(std::make_shared<const Recipe>(job.wiring)) {}

Feeder::~Feeder() = default;

void Feeder::attempt(Filling::Slot& slot, const std::function<void()>& work) const {
  try {
    work();
  } catch (const MisfitError& error) {
    slot.failure = std::make_exception_ptr(
        MisfitError(fmt::format("{}: {}", job_.samples.title(slot.sample), error.what())));
  } catch (const IoError&) {
    slot.failure = std::current_exception();
  }
}

Feeder::Opened Feeder::open(const Filling& batch, std::size_t slot) const {
  const std::size_t sample = batch.slots[slot].sample;
  Opened file{
      slot, job_.samples.open(sample, job_.read),
      std::make_unique<Pictures>(
          job_.pictures, job_.wiring.pictures.empty() ? Fields() : job_.samples.fields(sample), job_.read)};
  Sequence sequence(recipe_, job_.wiring.is_random ? job_.samples.seed(sample, batch.seed) : 0,
                    file.pictures.get());
  sequence.set_metadata(file.reader->metadata());
  sequence.set_file_white(file.reader->stored_white());
  file.task = sequence.next(file.reader->shape(), {},
                            [reader = file.reader.get()](cv::Mat& pixels) { reader->read(pixels); });
  return file;
}

void Feeder::fill(Filling& batch, std::size_t first, std::size_t end) {
  // A failure may have left some behind.
  items_.clear();
  members_.clear();
  load_ = {};
  for (std::size_t slot = first; slot < end && !batch.is_abandoned; ++slot) {
    attempt(batch.slots[slot], [&] {
      Opened file = open(batch, slot);
      if (job_.lanes == nullptr) return filter_on_cpu(batch, file);
      std::optional<BatchItem> item = item_for(file);
      item ? join_trip(batch, std::move(file), std::move(*item)) : filter_on_device(batch, file);
    });
  }
  run_trips(batch);
}

std::optional<BatchItem> Feeder::item_for(const Opened& file) {
  const DeviceLanes::Batches& batches = job_.lanes->batches();
  if (!trip_) trip_.emplace(job_.lanes->new_trip());
  if (job_.backend != Backend::tuned) return std::nullopt;
  auto entered = entry_.item_for(file.task, batches, {});
  auto* item = std::get_if<BatchItem>(&entered);
  if (item == nullptr) return std::nullopt;
  if (job_.decodes_on_device && !batches.fault) {
    auto source = jpeg_source_of(*file.reader);
    if (auto* jpeg = std::get_if<jpeg::Source>(&source)) item->jpeg = std::move(*jpeg);
  }
  if (why_too_large(*item, batches, 0)) return std::nullopt;
  return std::move(*item);
}

void Feeder::join_trip(Filling& batch, Opened file, BatchItem item) {
  const Graph& graph = *file.task.graph;
  if (batch.memory_for(stored_shape(graph.result()), job_.allocate) == nullptr) {
    // It fails the batch, unless it is damaged too and may be skipped.
    file.task.fill(frame_);
    return file.note_result(batch, graph);
  }
  const BatchLoad load(item, *file.reader, job_.pictures.size() < item.pictures.size(), 0);
  if (!load_.has_room_for(load, job_.lanes->batches())) run_trips(batch);
  load_.add(load);
  members_.push_back(std::move(file));
  items_.push_back(std::move(item));
}

void Feeder::run_trips(Filling& batch) {
  while (!members_.empty() && !batch.is_abandoned) {
    std::vector<Opened> members = std::exchange(members_, {});
    std::vector<BatchItem> items = std::exchange(items_, {});
    const DeviceLanes::Batches& batches = job_.lanes->batches();
    const Shape shape = stored_shape(members.front().task.graph->result());
    const auto take = [&](std::span<const ResultInTrip> results) {
      std::vector<GatheredImage> images;
      for (const auto& [item, image] : results) {
        images.push_back({image, static_cast<std::uint32_t>(row_pitch(shape)),
                          static_cast<std::uint32_t>(members[item].slot)});
      }
      gather(*trip_, images, shape, job_.layout, batch.memory_for(shape, job_.allocate)->device->handle());
    };
    std::vector<std::size_t> refused;
    const auto done = [&](std::size_t index, const BatchOutcome& outcome) {
      if (outcome.is_refused) return refused.push_back(index);
      Filling::Slot& slot = batch.slots[members[index].slot];
      attempt(slot, [&] {
        if (outcome.failure) std::rethrow_exception(outcome.failure);
        members[index].note_result(batch, *members[index].task.graph);
        slot.decoded_on_device = items[index].jpeg.has_value();
      });
    };
    run_batch(
        items, batches.codec, 0, *trip_, [&](const auto& work) { job_.lanes->run_trip(work); }, done, take);
    // libjpeg has the last word on those.
    for (const std::size_t index : refused) {
      items[index].jpeg.reset();
      members_.push_back(std::move(members[index]));
      items_.push_back(std::move(items[index]));
    }
  }
  load_ = {};
}

void Feeder::filter_on_cpu(Filling& batch, const Opened& file) {
  const Graph& planned = *file.task.graph;
  file.task.fill(frame_);
  Ports ports = ports_for(planned, {frame_}, file.task.pictures);
  cv::Mat& result = ports.outputs[planned.result_port().value()].host;
  result = result_;
  const std::shared_ptr<GraphExecutor> executor = cpu_executors_.find({file.task.graph, Backend::cpu});
  const Graph& graph = *run_blaming_the_image(*executor, ports).graph;
  result_ = ports.outputs[graph.result_port().value()].host;
  const Shape shape = stored_shape(graph.result());
  if (const BatchMemory* memory = batch.memory_for(shape, job_.allocate))
    place_on_host(result_, job_.layout, memory->host.get() + file.slot * shape.bytes());
  file.note_result(batch, graph);
}

void Feeder::filter_on_device(Filling& batch, const Opened& file) {
  file.task.fill(frame_);
  const auto filter = [&](Lane& lane) {
    const std::size_t port = file.task.graph->result_port().value();
    Ports ports = ports_for(*file.task.graph, {frame_}, file.task.pictures);
    ports.outputs[port].stays = true;
    const std::shared_ptr<GraphExecutor> executor = lane.executors.find({file.task.graph, job_.backend});
    const Graph& graph = *run_blaming_the_image(*executor, ports).graph;
    const Shape shape = stored_shape(graph.result());
    if (const BatchMemory* memory = batch.memory_for(shape, job_.allocate)) {
      // Only an image that ran in strips is on the host.
      const Port& result = ports.outputs[port];
      const cv::UMat rows = result.on_device() ? result.device : ocl::upload_packed(result.host);
      const std::size_t step = result.on_device() ? rows.step[0] : shape.bytes() / shape.height;
      const std::array image{GatheredImage{static_cast<ocl::Offset>(rows.offset),
                                           static_cast<std::uint32_t>(step),
                                           static_cast<std::uint32_t>(file.slot)}};
      trip_->clear(0);
      gather(*trip_, image, shape, job_.layout, memory->device->handle(), ocl::buffer_of(rows));
      trip_->run(lane.site);
    }
    file.note_result(batch, graph);
  };
  ocl::reporting_failure([&] { job_.lanes->run(filter); });
}

LoadedBatch Feeder::conclude(Filling& batch) {
  std::vector<std::size_t> good = batch.good_slots(job_.samples, job_.skips);
  while (!good.empty() && !batch.is_abandoned && batch.drop_memory_unless_it_fits(good.front())) {
    for (const std::size_t slot : good) fill(batch, slot, slot + 1);
    good = batch.good_slots(job_.samples, job_.skips);
  }
  if (batch.is_abandoned) return {};
  if (good.empty()) batch.memory_for({}, job_.allocate);
  LoadedBatch loaded = batch.result(job_.samples);
  if (job_.decodes_on_device && !good.empty() && job_.lanes->batches().fault) {
    loaded.warnings.emplace_back(
        fmt::format("JPEG stays on the CPU for {}, since it fails the codec's check: {}",
                    job_.lanes->info()->name, *job_.lanes->batches().fault),
        "");
  }
  if (good.empty() || good.back() + 1 == good.size()) return loaded;
  const auto close = [&] { close_gaps(loaded.memory, good, loaded.shape.bytes()); };
  job_.lanes == nullptr ? close() : job_.lanes->run([&](Lane&) { close(); });
  return loaded;
}

}  // namespace cvocl
