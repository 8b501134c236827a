#include "ocl/trip.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "ocl/frames.hpp"
#include "ocl/mapping.hpp"

namespace cvocl::ocl {
namespace {

std::size_t in_whole_places(std::size_t bytes) {
  return (bytes + Trip::kAlignment - 1) / Trip::kAlignment * Trip::kAlignment;
}

/// Growing holds up the whole device, so it leaves room for a somewhat larger trip.
std::size_t with_headroom(std::size_t bytes) {
  return bytes + bytes / 8;
}

}  // namespace

ProgramText::ProgramText(std::string text, std::string build_options)
    : source(std::move(text)),
      options(std::move(build_options)),
      hash(std::hash<std::string>()(source) + options.size()) {}

cl_mem TripSite::buffer(std::size_t bytes, std::size_t most) {
  if (bytes <= bytes_) return buffer_.get();
  release();
  const std::size_t size = std::max(bytes, std::min(with_headroom(bytes), most));
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(current_context(), CL_MEM_READ_WRITE, size, nullptr, &status);
  check(status, "allocate memory for a batch");
  buffer_.reset(buffer, clReleaseMemObject);
  bytes_ = size;
  return buffer;
}

Launch& TripSite::kernel(const ProgramText& program, const char* name, cv::Size group) {
  constexpr std::size_t kMostKernels = 1024;
  const std::pair<std::size_t, std::string> key(program.hash, name);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  if (kernels_.size() == kMostKernels) kernels_.clear();
  return kernels_.try_emplace(key, device_.program(program.source, program.options), name, group, group)
      .first->second;
}

void TripSite::release() {
  buffer_.reset();
  bytes_ = 0;
}

void ProgramTrials::require_fit(const ProgramText& program) {
  std::unique_lock lock(mutex_);
  if (!verdicts_.contains(program.hash)) {
    lock.unlock();
    std::optional<Misfit> verdict;
    on_device_([&](TripSite& site) {
      try {
        ocl::require_fit(site.device().program(program.source, program.options));
      } catch (const Misfit& misfit) {
        verdict = misfit;
      } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
      }
    });
    lock.lock();
    verdicts_.emplace(program.hash, std::move(verdict));
  }
  if (const std::optional<Misfit>& verdict = verdicts_.at(program.hash)) throw Misfit(*verdict);
}

void Trip::clear(std::size_t bytes, std::size_t moved, std::size_t in_all) {
  // A site's buffer serves all threads' trips, and a mapped one only this thread's. That is worth it for
  // pixels, and not for files that are a fraction of their size.
  constexpr std::size_t kMostMappedForEachMoved = 16;
  is_mapped_ = in_all > 0 && in_all <= std::min(most_mapped_, kMostMappedForEachMoved * moved);
  // Offset 0 stands for none.
  bytes_ = kAlignment;
  for (std::vector<Range>* ranges : {&sent_, &zeros_, &fetches_}) ranges->clear();
  calls_.clear();
  round_ = 0;
  grow(host_[0], is_mapped_ ? in_all : bytes, 0);
}

std::size_t Trip::bytes_of(const std::vector<Range>& ranges) {
  return ranges.empty() ? 0 : in_whole_places(ranges.back().host + ranges.back().bytes);
}

std::size_t Trip::add(std::vector<Range>& ranges, Offset device, std::size_t bytes) {
  const std::size_t host = bytes_of(ranges);
  if (!ranges.empty() && ranges.back().device + (host - ranges.back().host) == device) {
    ranges.back().bytes = host - ranges.back().host + bytes;
  } else if (bytes > 0) {
    ranges.push_back({device, host, bytes});
  }
  return host;
}

void Trip::grow(HostMemory& memory, std::size_t bytes, std::size_t kept) {
  // Below this, pinning costs more than it ever saves.
  constexpr std::size_t kLeastToPin = std::size_t{1} << 20;
  if (bytes <= memory.capacity) return;
  if (kept == 0) memory = {};
  HostMemory larger{.capacity = with_headroom(bytes)};
  try {
    if (pin_for_ != nullptr && bytes >= kLeastToPin)
      larger.pinned = std::make_unique<PinnedBuffer>(*pin_for_, larger.capacity);
  } catch (const DeviceError&) {
    // Ordinary memory is only slower.
    pin_for_ = nullptr;
  }
  if (!larger.pinned)
    larger.ordinary = std::make_unique_for_overwrite<unsigned char[]>(larger.capacity + kPageBytes);
  larger.data = larger.pinned ? static_cast<unsigned char*>(larger.pinned->data())
                              : cv::alignPtr(larger.ordinary.get(), kPageBytes);
  std::copy_n(memory.data, std::min(kept, memory.capacity), larger.data);
  memory = std::move(larger);
}

Offset Trip::reserve(std::size_t bytes) {
  if (bytes > kMostBytes - bytes_) throw DeviceError("a batch needs more than 4 GB of device memory");
  return static_cast<Offset>(std::exchange(bytes_, bytes_ + in_whole_places(bytes)));
}

Offset Trip::reserve_zeros(std::size_t bytes) {
  const Offset offset = reserve(bytes);
  add(zeros_, offset, in_whole_places(bytes));
  return offset;
}

Trip::Sent Trip::send(std::size_t bytes) {
  const Offset offset = reserve(bytes);
  const std::size_t at = is_mapped_ ? offset : add(sent_, offset, bytes);
  grow(host_[0], is_mapped_ ? bytes_ : bytes_of(sent_), at);
  return {offset, host_[0].data + at};
}

void Trip::launch(SharedProgramText program, const char* name, Offset list, cv::Size group, cv::Size groups,
                  std::size_t depth, OtherBuffers others) {
  calls_.push_back({std::move(program), name, list, group, groups, depth, others});
}

Trip::Ticket Trip::fetch(Offset offset, std::size_t bytes) {
  if (is_mapped_) return {1, offset};
  return {round_, add(fetches_, offset, bytes)};
}

void Trip::run(TripSite& site) {
  // The host's memory must not be let go while a failed trip still reads it.
  const std::shared_ptr<void> in_any_case(nullptr, [](void*) { clFinish(current_queue()); });
  if (is_mapped_) return run_mapped(site);
  buffer_ = site.buffer(bytes_, most_bytes_);
  queue_work(site);
  run_fetches();
}

void Trip::run_mapped(TripSite& site) {
  HostMemory& memory = host_[0];
  grow(memory, bytes_, memory.capacity);
  const std::unique_ptr<Mapping> mapping = Mapping::of(memory.data, bytes_, Mapping::Access::write);
  if (mapping) {
    buffer_ = mapping->buffer();
    queue_work(site);
    return mapping->collect();
  }
  buffer_ = site.buffer(bytes_, most_bytes_);
  sent_.push_back({0, 0, bytes_});
  queue_work(site);
  check(clEnqueueReadBuffer(current_queue(), buffer_, CL_TRUE, 0, bytes_, memory.data, 0, nullptr, nullptr),
        "download a batch");
}

void Trip::queue_work(TripSite& site) {
  for (const Range& range : sent_) {
    check(clEnqueueWriteBuffer(current_queue(), buffer_, CL_FALSE, range.device, range.bytes,
                               host_[0].data + range.host, 0, nullptr, nullptr),
          "upload a batch");
  }
  for (const Range& range : zeros_) {
    const cl_uint zero = 0;
    check(clEnqueueFillBuffer(current_queue(), buffer_, &zero, sizeof zero, range.device, range.bytes, 0,
                              nullptr, nullptr),
          "clear a batch's memory");
  }
  for (const Call& call : calls_) {
    Launch& launch = site.kernel(*call.program, call.name, call.group);
    for (cl_uint index = 0; index < call.others.size(); ++index)
      launch.set(index, call.others[index] != nullptr ? call.others[index] : buffer_);
    launch.set(2, buffer_);
    launch.set(3, call.list);
    launch.cover({call.groups.width * call.group.width, call.groups.height * call.group.height}, call.depth);
    launch.enqueue();
  }
}

void Trip::run_fetches() {
  if (is_mapped_ || (fetches_.empty() && round_ > 0)) return;
  HostMemory& memory = host_[round_++ == 0 ? 1 : 0];
  grow(memory, bytes_of(fetches_), 0);
  cl_int status = CL_SUCCESS;
  for (const Range& range : std::exchange(fetches_, {})) {
    if (status != CL_SUCCESS) break;
    status = clEnqueueReadBuffer(current_queue(), buffer_, CL_FALSE, range.device, range.bytes,
                                 memory.data + range.host, 0, nullptr, nullptr);
  }
  finish();
  check(status, "download a batch");
}

}  // namespace cvocl::ocl
