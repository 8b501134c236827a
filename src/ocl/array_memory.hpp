#pragma once

// Memory for arrays that stay on a device between calls, and that CUDA can use where the device allows it.
// All work on a device's arrays goes through one queue. Its order is what makes them safe to pass between
// threads, and their buffers safe to reuse, without an event or a wait. Failures are thrown as DeviceError.

#include <list>
#include <mutex>
#include <optional>
#include <vector>

#include "ocl/cuda_memory.hpp"
#include "ocl/device.hpp"

namespace cvocl::ocl {

class ArrayDevice;

/// It returns to its device's pool with its last owner, while work on the arrays' queue may still be pending.
class ArrayBuffer {
 public:
  [[nodiscard]] ArrayDevice& device() const { return device_; }
  [[nodiscard]] cl_mem handle() const { return memory_.buffer.get(); }
  /// At least what was asked for.
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// OpenCL work on a buffer that CUDA may have been lent is queued while one of these lives. For such a
  /// buffer it waits for CUDA first, and for the work afterwards.
  class Use {
   public:
    explicit Use(std::shared_ptr<ArrayBuffer> buffer);
    ~Use();
    Use(Use&&) noexcept = default;
    Use& operator=(Use&&) = delete;

   private:
    std::shared_ptr<ArrayBuffer> buffer_;
  };

  /// Waits for the arrays' queue. Any stream of CUDA may then be given work on the address that it returns,
  /// for as long as that lives. The device must have a cuda().
  static std::shared_ptr<void> lend_to_cuda(const std::shared_ptr<ArrayBuffer>& buffer);
  /// Fills a new buffer, after the work on CUDA's legacy default stream, and waits for that.
  void copy_from_cuda(CudaAddress from, std::size_t bytes);

  ArrayBuffer(ArrayDevice& device, std::size_t capacity);
  ~ArrayBuffer();
  ArrayBuffer(const ArrayBuffer&) = delete;
  ArrayBuffer& operator=(const ArrayBuffer&) = delete;

 private:
  friend class ArrayDevice;

  // Both need the mutex, or the only reference.
  void take_from_cuda();
  void hand_to_cuda();

  ArrayDevice& device_;
  std::size_t capacity_;
  /// With no address where the device shares nothing.
  CudaLink::Memory memory_;

  std::mutex mutex_;
  int uses_ = 0;
  int loans_ = 0;
  bool is_acquired_ = false;
  /// A stream's work can outlast the loan.
  bool cuda_may_be_busy_ = false;
};

/// A device's queue and pool. Threads share it, and it is never destroyed.
class ArrayDevice {
 public:
  /// The same for all that have one context.
  static ArrayDevice& of(const Device& device);
  /// Those that have been used.
  static std::vector<ArrayDevice*> all();

  [[nodiscard]] Device& device() { return device_; }
  /// Its queue is the arrays'.
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] cl_command_queue queue() const { return queue_; }
  /// Null unless CUDA can use the buffers, and why_no_cuda() then says why.
  [[nodiscard]] const CudaLink* cuda() const { return cuda_ ? &*cuda_ : nullptr; }
  [[nodiscard]] const std::string& why_no_cuda() const { return why_no_cuda_; }

  /// For work on the arrays' queue.
  std::shared_ptr<ArrayBuffer> allocate(std::size_t bytes);
  /// For work on any other queue of the context. Finish that work before the buffer is used as an array or
  /// dropped.
  std::shared_ptr<ArrayBuffer> allocate_for_other_queue(std::size_t bytes);

  /// Waits for what the arrays' queue holds now, however much other threads add.
  void finish() const;
  /// Gives the pool's idle buffers back to the driver.
  void empty_pool() { trim_pool(0, 0); }

 private:
  explicit ArrayDevice(const Device& device);

  void check_sharing();
  std::unique_ptr<ArrayBuffer> take_idle(std::size_t capacity);
  void put_idle(std::unique_ptr<ArrayBuffer> buffer);
  void trim_pool(std::size_t most_bytes, std::size_t fewest_buffers);

  Device device_;
  Context context_;
  cl_command_queue queue_;
  std::optional<CudaLink> cuda_;
  std::string why_no_cuda_;

  std::mutex pool_mutex_;
  /// The latest first.
  std::list<std::unique_ptr<ArrayBuffer>> idle_;
  std::size_t idle_bytes_ = 0;
};

/// Samples with no gaps, the last side's next to each other. Nothing in cvocl changes them once they are
/// made.
struct DeviceArray {
  std::shared_ptr<ArrayBuffer> buffer;
  std::vector<std::size_t> shape;
  /// OpenCV's, such as CV_8U.
  int depth = CV_8U;

  [[nodiscard]] std::size_t bytes() const;
};

}  // namespace cvocl::ocl
