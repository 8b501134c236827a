#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "runtime/cpu_cost.hpp"
#include "runtime/executor.hpp"

namespace cvocl {

/// What is known of a job before anything is decoded and before any driver is loaded.
struct JobOutline {
  /// For the first image. Null if no input could be opened.
  SharedGraph graph;
  /// Files, pages or frames. None for a live source.
  std::optional<std::size_t> frames = 1;
  /// Whether the user named a device.
  bool device_named = false;
  /// The average image's size over that of the first.
  double relative_size = 1;
  /// What libjpeg should take, over all cores, for the job's JPEG work that a device could do instead.
  double codec_seconds = 0;
};

struct BackendChoice {
  Backend backend = Backend::cpu;
  /// For -v and `explain`.
  std::string reason;
  /// Whether cvocl chose, so that the CPU may step in when the device is missing or fails.
  bool automatic = false;
  /// Whether the CPU is to be preferred to a device that turns out not to be a GPU.
  bool only_with_gpu = false;
  /// Whether JPEGs go to the device too. Unless the user asked for it, that holds only for a GPU.
  bool codec_on_device = false;
};

/// `requested` and `codec_on` are none for `auto`, which takes what should finish the whole job first.
BackendChoice choose_backend(std::optional<Backend> requested, const JobOutline& job,
                             std::optional<RanOn> codec_on = RanOn::cpu);

/// For JobOutline::codec_seconds: one core's time for a file.
double jpeg_decoding_seconds(const Shape& shape, std::size_t file_bytes);
double jpeg_encoding_seconds(const Shape& shape);

struct Machine {
  int cores = 1;
  /// Told from device files, since asking a driver costs what the choice is meant to save.
  bool has_gpu = false;
};

/// The sums behind `auto`, for a job with a graph and a known number of frames.
BackendChoice weigh_backends(const JobOutline& job, const CpuCost& cost, const Machine& machine);

/// One call of the library, whose images are in memory already.
struct CallOutline {
  /// Of its inputs and outputs together.
  std::size_t bytes_on_host = 0;
  std::size_t bytes_on_device = 0;
  /// While no device has been started: how many such calls there have been, which is the best guess at how
  /// many will follow.
  std::optional<std::size_t> calls_before_start;
};

/// The same sums for such a call.
Backend weigh_call(const CallOutline& call, const CpuCost& cost, const Machine& machine);

}  // namespace cvocl
