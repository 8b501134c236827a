#include "jobs/loader/batch_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/padding.hpp"
#include "core/source.hpp"

namespace cvocl {
namespace {

constexpr int kGatheredRows = 4;

ocl::SharedProgramText gathering_program(std::string_view sample) {
  return std::make_shared<const ocl::ProgramText>(
      fmt::format("#define Sample {}\n#define ROWS {}\n{}\n{}\n{}", sample, kGatheredRows,
                  kernel_file("lib/base.cl").text, kernel_file("lib/batch.cl").text,
                  kernel_file("gather.cl").text),
      "");
}

}  // namespace

std::shared_ptr<unsigned char> HostBatchPool::take(std::size_t bytes) {
  Block block;
  if (const std::scoped_lock lock(spares_->mutex); !spares_->blocks.empty()) {
    block = std::move(spares_->blocks.back());
    spares_->blocks.pop_back();
  }
  if (block.bytes < bytes || block.bytes / 2 > bytes) block = {{cv::fastMalloc(bytes), cv::fastFree}, bytes};
  const auto give_back = [block, pool = std::weak_ptr(spares_)](void*) {
    const std::shared_ptr<Spares> spares = pool.lock();
    if (!spares) return;
    // After a fork, the thread that holds the lock may be gone.
    const std::unique_lock lock(spares->mutex, std::try_to_lock);
    if (lock && spares->blocks.size() < spares->most) spares->blocks.push_back(block);
  };
  return {static_cast<unsigned char*>(block.data.get()), give_back};
}

void HostBatchPool::keep_at_most(std::size_t count) {
  const std::scoped_lock lock(spares_->mutex);
  spares_->most = count;
  spares_->blocks.resize(std::min(spares_->blocks.size(), count));
}

void place_on_host(const cv::Mat& image, BatchLayout layout, unsigned char* place) {
  if (layout == BatchLayout::nhwc) return image.copyTo(cv::Mat(image.size(), image.type(), place));
  std::vector<cv::Mat> planes(image.channels());
  for (cv::Mat& plane : planes) {
    plane = cv::Mat(image.size(), image.depth(), place);
    place += image.total() * image.elemSize1();
  }
  cv::split(image, planes.data());
}

void gather(ocl::Trip& trip, std::span<const GatheredImage> images, const Shape& shape, BatchLayout layout,
            cl_mem batch, cl_mem source) {
  static const std::array kPrograms{gathering_program("uchar"), gathering_program("ushort"),
                                    gathering_program("uint")};
  // As in kernels/gather.cl.
  struct Gathered {
    GatheredImage image;
    cv::Size size;
    int planes;
  };
  const int planes = layout == BatchLayout::nchw ? shape.channels : 1;
  const cv::Size size(shape.width * shape.channels / planes, shape.height);
  std::vector<Gathered> list;
  for (const GatheredImage& image : images) list.push_back({image, size, planes});
  const cv::Size group(32, 4);
  trip.launch(kPrograms.at(shape.sample_bytes() / 2), "gather", trip.send_copy<Gathered>(list), group,
              {divide_up(size.width, group.width), divide_up(size.height, group.height * kGatheredRows)},
              list.size(), {source, batch});
}

void close_gaps(const BatchMemory& memory, std::span<const std::size_t> places, std::size_t image_bytes) {
  for (std::size_t index = 0; index < places.size(); ++index) {
    const std::size_t from = places[index] * image_bytes;
    const std::size_t to = index * image_bytes;
    if (from == to) continue;
    if (memory.host) {
      std::memcpy(memory.host.get() + to, memory.host.get() + from, image_bytes);
    } else {
      cl_mem buffer = memory.device->handle();
      ocl::check(clEnqueueCopyBuffer(ocl::current_queue(), buffer, buffer, from, to, image_bytes, 0, nullptr,
                                     nullptr),
                 "move an image in its batch");
    }
  }
  if (memory.device) ocl::finish();
}

}  // namespace cvocl
