#include "ocl/array_memory.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "core/error.hpp"

namespace cvocl::ocl {
namespace {

constexpr std::size_t kSmallestArrayBuffer = 4096;
constexpr std::uint64_t kLargestArrayPool = std::uint64_t{2} << 30;

/// A child of fork inherits the locks as they were, and no driver, so it leaves all buffers alone.
std::atomic<bool> arrays_are_inherited = false;

struct ArrayDevices {
  std::mutex mutex;
  std::vector<ArrayDevice*> all;
};

ArrayDevices& array_devices() {
  static auto* const kDevices = new ArrayDevices;
  return *kDevices;
}

/// Eight sizes to each doubling, so that images of similar sizes share buffers.
std::size_t capacity_for(std::size_t bytes, std::size_t granularity) {
  const std::size_t step = std::max(std::bit_floor(bytes) / 8 / granularity, std::size_t{1}) * granularity;
  return std::max((bytes + step - 1) / step, std::size_t{1}) * step;
}

/// For destructors. A device that has failed says so at its next call.
template <class Work>
void ignoring_device_failure(const Work& work) {
  try {
    work();
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

ArrayBuffer::ArrayBuffer(ArrayDevice& device, std::size_t capacity) : device_(device), capacity_(capacity) {
  if (device.cuda() != nullptr) {
    memory_ = device.cuda()->allocate(capacity);
    return;
  }
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(static_cast<cl_context>(device.context().getContext().ptr()),
                                 CL_MEM_READ_WRITE, capacity, nullptr, &status);
  check(status, fmt::format("allocate {} bytes", capacity));
  memory_.buffer = {buffer, clReleaseMemObject};
}

// OpenCL keeps memory of its own while it is in use, but CUDA unmaps at once.
ArrayBuffer::~ArrayBuffer() {
  if (memory_.address == 0) return;
  ignoring_device_failure([&] {
    if (cuda_may_be_busy_) device_.cuda()->finish();
    hand_to_cuda();
  });
}

// A tensor may have been used on any stream, and not only on the one that its library named.
void ArrayBuffer::take_from_cuda() {
  if (memory_.address == 0) return;
  if (cuda_may_be_busy_) device_.cuda()->finish();
  cuda_may_be_busy_ = loans_ > 0;
  if (!is_acquired_) device_.cuda()->queue_acquire(device_.queue(), handle());
  is_acquired_ = true;
}

// The two APIs have no event in common, so the host waits.
void ArrayBuffer::hand_to_cuda() {
  if (!is_acquired_) return;
  const bool is_last = uses_ == 0;
  if (is_last) device_.cuda()->queue_release(device_.queue(), handle());
  device_.finish();
  is_acquired_ = !is_last;
}

ArrayBuffer::Use::Use(std::shared_ptr<ArrayBuffer> buffer) : buffer_(std::move(buffer)) {
  const std::scoped_lock lock(buffer_->mutex_);
  buffer_->take_from_cuda();
  ++buffer_->uses_;
}

ArrayBuffer::Use::~Use() {
  if (!buffer_) return;
  const std::scoped_lock lock(buffer_->mutex_);
  --buffer_->uses_;
  if (buffer_->loans_ > 0) ignoring_device_failure([&] { buffer_->hand_to_cuda(); });
}

std::shared_ptr<void> ArrayBuffer::lend_to_cuda(const std::shared_ptr<ArrayBuffer>& buffer) {
  {
    const std::scoped_lock lock(buffer->mutex_);
    buffer->hand_to_cuda();
    buffer->cuda_may_be_busy_ = true;
    ++buffer->loans_;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address.
  return {reinterpret_cast<void*>(buffer->memory_.address), [buffer](void*) {
            if (arrays_are_inherited) return;
            const std::scoped_lock lock(buffer->mutex_);
            --buffer->loans_;
          }};
}

void ArrayBuffer::copy_from_cuda(CudaAddress from, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  hand_to_cuda();
  device_.cuda()->copy(memory_.address, from, bytes);
  take_from_cuda();
}

ArrayDevice::ArrayDevice(const Device& device)
    : device_(device.context()),
      context_(device.context().cloneWithNewQueue()),
      queue_(static_cast<cl_command_queue>(context_.getQueue().ptr())) {
  try {
    cuda_.emplace(device.info(), static_cast<cl_context>(context_.getContext().ptr()));
    check_sharing();
  } catch (const DeviceError& error) {
    cuda_.reset();
    why_no_cuda_ = error.what();
  }
}

// A driver may list the extension, and still refuse CUDA's memory or a command on it, or work on a copy. So a
// number goes from OpenCL to CUDA and back. The buffer stays out of the pool, where it would outlive a
// failure.
void ArrayDevice::check_sharing() {
  constexpr cl_ulong kSent = 0x0123456789abcdef;
  constexpr std::size_t kBytes = sizeof kSent;
  ArrayBuffer buffer(*this, cuda_->granularity());
  cl_mem handle = buffer.handle();
  buffer.take_from_cuda();
  check(clEnqueueWriteBuffer(queue_, handle, CL_TRUE, kBytes, kBytes, &kSent, 0, nullptr, nullptr),
        "write CUDA's memory");
  buffer.copy_from_cuda(buffer.memory_.address + kBytes, kBytes);
  cl_ulong received = 0;
  check(clEnqueueReadBuffer(queue_, handle, CL_TRUE, 0, kBytes, &received, 0, nullptr, nullptr),
        "read CUDA's memory");
  if (received != kSent)
    throw DeviceError("OpenCL and CUDA do not see each other's writes; update the driver");
}

ArrayDevice& ArrayDevice::of(const Device& device) {
  const std::scoped_lock lock(array_devices().mutex);
  std::vector<ArrayDevice*>& all = array_devices().all;
  for (ArrayDevice* known : all) {
    if (known->context_.getContext().ptr() == device.context().getContext().ptr()) return *known;
  }
  if (all.empty()) pthread_atfork(nullptr, nullptr, [] { arrays_are_inherited = true; });
  return *all.emplace_back(new ArrayDevice(device));
}

std::vector<ArrayDevice*> ArrayDevice::all() {
  if (arrays_are_inherited) return {};
  const std::scoped_lock lock(array_devices().mutex);
  return array_devices().all;
}

std::shared_ptr<ArrayBuffer> ArrayDevice::allocate(std::size_t bytes) {
  const std::uint64_t largest = device_.info().max_allocation;
  if (bytes > largest) {
    throw DeviceError(fmt::format("an array of {} bytes is more than the {} that {} holds in one buffer",
                                  bytes, largest, device_.info().name));
  }
  const std::size_t capacity =
      cuda_ ? capacity_for(bytes, cuda_->granularity())
            : std::min<std::size_t>(capacity_for(bytes, kSmallestArrayBuffer), largest);
  std::unique_ptr<ArrayBuffer> buffer = take_idle(capacity);
  try {
    if (!buffer) buffer = std::make_unique<ArrayBuffer>(*this, capacity);
  } catch (const DeviceError&) {
    empty_pool();
    buffer = std::make_unique<ArrayBuffer>(*this, capacity);
  }
  buffer->take_from_cuda();
  return {buffer.release(), [this](ArrayBuffer* idle) {
            if (!arrays_are_inherited) put_idle(std::unique_ptr<ArrayBuffer>(idle));
          }};
}

std::shared_ptr<ArrayBuffer> ArrayDevice::allocate_for_other_queue(std::size_t bytes) {
  std::shared_ptr<ArrayBuffer> buffer = allocate(bytes);
  finish();
  return buffer;
}

void ArrayDevice::finish() const {
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &event), "queue a marker");
  const Shared<cl_event> marker(event, clReleaseEvent);
  check(clWaitForEvents(1, &event), "finish its work");
}

// One that CUDA has had costs a wait, so it is the last choice.
std::unique_ptr<ArrayBuffer> ArrayDevice::take_idle(std::size_t capacity) {
  const std::scoped_lock lock(pool_mutex_);
  auto found = std::ranges::find_if(
      idle_, [&](const auto& idle) { return idle->capacity_ == capacity && !idle->cuda_may_be_busy_; });
  if (found == idle_.end()) found = std::ranges::find(idle_, capacity, &ArrayBuffer::capacity_);
  if (found == idle_.end()) return nullptr;
  std::unique_ptr<ArrayBuffer> buffer = std::move(*found);
  idle_.erase(found);
  idle_bytes_ -= capacity;
  return buffer;
}

void ArrayDevice::put_idle(std::unique_ptr<ArrayBuffer> buffer) {
  {
    const std::scoped_lock lock(pool_mutex_);
    idle_bytes_ += buffer->capacity_;
    idle_.push_front(std::move(buffer));
  }
  trim_pool(std::min(kLargestArrayPool, device_.info().global_memory / 8), 1);
}

void ArrayDevice::trim_pool(std::size_t most_bytes, std::size_t fewest_buffers) {
  // Freeing may wait, so it comes after the lock's end.
  std::list<std::unique_ptr<ArrayBuffer>> dropped;
  const std::scoped_lock lock(pool_mutex_);
  while (idle_bytes_ > most_bytes && idle_.size() > fewest_buffers) {
    idle_bytes_ -= idle_.back()->capacity_;
    dropped.splice(dropped.end(), idle_, std::prev(idle_.end()));
  }
}

std::size_t DeviceArray::bytes() const {
  return std::reduce(shape.begin(), shape.end(), std::size_t(CV_ELEM_SIZE1(depth)), std::multiplies());
}

}  // namespace cvocl::ocl
