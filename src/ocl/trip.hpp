#pragma once

// Work for many images that goes to a device and back in one piece. Everything lies in one buffer, so a
// launch can serve any number of images. The OpenCL side is kernels/lib/batch.cl.

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "ocl/launch.hpp"
#include "ocl/pinned.hpp"

namespace cvocl::ocl {

/// A place in the buffer.
using Offset = std::uint32_t;

/// A program that any thread can name without a device.
struct ProgramText {
  ProgramText(std::string text, std::string build_options);

  std::string source;
  std::string options;
  std::size_t hash;
};
using SharedProgramText = std::shared_ptr<const ProgramText>;

/// What one queue keeps between trips.
class TripSite {
 public:
  explicit TripSite(Device& device) : device_(device) {}

  /// At least `bytes`, and at most `most`. It loses its contents when it grows.
  cl_mem buffer(std::size_t bytes, std::size_t most);
  Launch& kernel(const ProgramText& program, const char* name, cv::Size group);
  void release();
  [[nodiscard]] Device& device() const { return device_; }

 private:
  Device& device_;
  Shared<cl_mem> buffer_;
  std::size_t bytes_ = 0;
  std::map<std::pair<std::size_t, std::string>, Launch> kernels_;
};

/// Calls its argument on a thread that is bound to the device, and waits.
using OnDevice = std::function<void(const std::function<void(TripSite&)>&)>;

/// Tells the threads that prepare trips whether programs fit the device, which it asks once about each.
class ProgramTrials {
 public:
  explicit ProgramTrials(OnDevice on_device) : on_device_(std::move(on_device)) {}

  /// Throws Misfit. Any other failure is left for the trip to meet.
  void require_fit(const ProgramText& program);

 private:
  OnDevice on_device_;
  std::mutex mutex_;
  std::map<std::size_t, std::optional<Misfit>> verdicts_;
};

/// Any thread prepares it, and one that is bound to the device runs it. It keeps its host memory for the
/// next.
class Trip {
 public:
  /// Every place is a multiple of this.
  static constexpr std::size_t kAlignment = 128;
  static constexpr std::size_t kMostBytes = 0xff000000;

  struct Sent {
    Offset offset;
    /// To be filled before anything else is sent.
    unsigned char* bytes;
  };

  /// With a device, host memory is pinned for it. The buffer never takes more than `most_bytes` unless one
  /// trip needs it. A trip of up to `most_mapped` bytes may lie in host memory as a whole, which the device
  /// maps.
  Trip(Device* pin_for, std::size_t most_bytes, std::size_t most_mapped = 0)
      : pin_for_(pin_for), most_bytes_(most_bytes), most_mapped_(most_mapped) {}

  /// Starts again, with room to send about `bytes`. It may be mapped if the caller knows about how many it
  /// will send and fetch together, and how many it will take in all.
  void clear(std::size_t bytes, std::size_t moved = 0, std::size_t in_all = 0);

  // What is sent, cleared or fetched one after the other takes one command.
  Offset reserve(std::size_t bytes);
  Offset reserve_zeros(std::size_t bytes);
  Sent send(std::size_t bytes);
  template <class T>
  Offset send_copy(std::span<const T> values) {
    const Sent sent = send(values.size_bytes());
    if (!values.empty()) std::memcpy(sent.bytes, values.data(), values.size_bytes());
    return sent.offset;
  }

  /// For a launch that reads or writes another buffer than the trip's: its batch_in, and its batch_out.
  using OtherBuffers = std::array<cl_mem, 2>;
  /// `depth` counts the images of a launch that has one layer of `groups` for each.
  void launch(SharedProgramText program, const char* name, Offset list, cv::Size group, cv::Size groups,
              std::size_t depth = 1, OtherBuffers others = {});

  /// Where fetched() will find some bytes.
  struct Ticket {
    int round = 0;
    std::size_t at = 0;
  };
  Ticket fetch(Offset offset, std::size_t bytes);
  template <class T = unsigned char>
  [[nodiscard]] T* fetched(Ticket ticket) const {
    return reinterpret_cast<T*>(host_[ticket.round == 0 ? 1 : 0].data + ticket.at);
  }

  /// Waits until what was to be fetched is here. Throws DeviceError.
  void run(TripSite& site);
  /// Once, for what is fetched after run() because its size was not known before. It overwrites what was
  /// sent.
  void run_fetches();

 private:
  struct Range {
    Offset device;
    std::size_t host;
    std::size_t bytes;
  };
  struct Call {
    SharedProgramText program;
    const char* name;
    Offset list;
    cv::Size group;
    cv::Size groups;
    std::size_t depth;
    OtherBuffers others;
  };
  struct HostMemory {
    std::unique_ptr<PinnedBuffer> pinned;
    std::unique_ptr<unsigned char[]> ordinary;
    unsigned char* data = nullptr;
    std::size_t capacity = 0;
  };

  /// Returns where on the host the range starts.
  static std::size_t add(std::vector<Range>& ranges, Offset device, std::size_t bytes);
  static std::size_t bytes_of(const std::vector<Range>& ranges);
  void grow(HostMemory& memory, std::size_t bytes, std::size_t kept);
  void run_mapped(TripSite& site);
  void queue_work(TripSite& site);

  Device* pin_for_;
  std::size_t most_bytes_;
  std::size_t most_mapped_;
  /// The first host memory then has everything at its own offset.
  bool is_mapped_ = false;
  std::size_t bytes_ = 0;
  std::vector<Range> sent_;
  std::vector<Range> zeros_;
  std::vector<Range> fetches_;
  std::vector<Call> calls_;
  int round_ = 0;
  cl_mem buffer_ = nullptr;
  /// For what is sent and later for the second fetches, and for the first.
  std::array<HostMemory, 2> host_;
};

}  // namespace cvocl::ocl
