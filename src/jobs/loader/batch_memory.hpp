#pragma once

// The one array that holds a batch's images, and how they get into it.

#include <mutex>

#include "core/shape.hpp"
#include "core/target.hpp"
#include "ocl/array_memory.hpp"
#include "ocl/trip.hpp"

namespace cvocl {

enum class BatchLayout { nchw, nhwc };

/// On the host or on a device.
struct BatchMemory {
  std::shared_ptr<unsigned char> host;
  std::shared_ptr<ocl::ArrayBuffer> device;
};

/// Hands out the memory of earlier batches again, whose pages need not be mapped anew.
class HostBatchPool {
 public:
  std::shared_ptr<unsigned char> take(std::size_t bytes);
  void keep_at_most(std::size_t count);

 private:
  struct Block {
    std::shared_ptr<void> data;
    std::size_t bytes = 0;
  };
  struct Spares {
    std::mutex mutex;
    std::vector<Block> blocks;
    std::size_t most = 0;
  };

  /// Batches may outlive the pool.
  std::shared_ptr<Spares> spares_ = std::make_shared<Spares>();
};

/// `place` has room for one image.
void place_on_host(const cv::Mat& image, BatchLayout layout, unsigned char* place);

struct GatheredImage {
  ocl::Offset image = 0;
  std::uint32_t step = 0;
  /// Its index in the batch.
  std::uint32_t place = 0;
};

/// One launch for all the images. They lie in the trip's buffer, unless `source` is given.
void gather(ocl::Trip& trip, std::span<const GatheredImage> images, const Shape& shape, BatchLayout layout,
            cl_mem batch, cl_mem source = nullptr);

/// Moves the images at the ascending `places` to the front. For a device's memory, the thread is bound to it.
void close_gaps(const BatchMemory& memory, std::span<const std::size_t> places, std::size_t image_bytes);

}  // namespace cvocl
