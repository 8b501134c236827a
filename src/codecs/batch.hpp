#pragma once

// Many images from their files' bytes, through their graphs, to the bytes of new files, in one trip to a
// device.

#include <exception>
#include <functional>

#include "codecs/jpeg/decoder.hpp"
#include "codecs/jpeg/encoder.hpp"
#include "runtime/batch_filters.hpp"

namespace cvocl {

/// The JPEG codec's programs for one device.
struct DeviceCodec {
  /// If nothing fits, check_codec() says so.
  DeviceCodec(const Target& target, ocl::ProgramTrials& trials);

  jpeg::Kernels decoder;
  jpeg::Kernels encoder;
};

struct BatchItem {
  /// The forms in which one of the graph's outputs comes back.
  struct Sink {
    bool pixels = false;
    bool jpeg = false;
  };

  /// Its graph carries nothing from frame to frame.
  std::shared_ptr<const BatchPlan> plan;
  FrameTime time;
  /// Without it, `fill` writes the frame into rows that have gaps.
  std::optional<jpeg::Source> jpeg;
  std::function<void(cv::Mat&)> fill;
  /// One for each of the wiring's, in host memory.
  std::vector<Port> pictures;
  std::vector<Sink> sinks;

  /// None if an image is too large for the encoder.
  [[nodiscard]] std::optional<std::size_t> device_bytes(int quality) const;
  /// Of its frame and of the pixels that come back.
  [[nodiscard]] std::size_t host_bytes() const;
};

struct BatchOutcome {
  /// What `fill` threw.
  std::exception_ptr failure;
  /// Whether the file is damaged, or holds values on which decoders disagree.
  bool is_refused = false;
  /// For each of the graph's outputs, as far as its sink asks. Scans are for jpeg::assemble_file().
  std::vector<cv::Mat> images;
  std::vector<std::span<const unsigned char>> scans;
  Tallies tallies;
};

using ocl::OnDevice;

/// Where a trip will leave an item's result, which is its graph's last output, in rows of row_pitch().
struct ResultInTrip {
  std::size_t item = 0;
  ocl::Offset image = 0;
};
/// Adds launches that take those elsewhere. They also run for an item that then is refused or goes round
/// again.
using TakeResults = std::function<void(std::span<const ResultInTrip>)>;

/// Calls `done` for each item with its index, in any order. An outcome's bytes last until that returns.
/// Throws DeviceError.
void run_batch(std::span<BatchItem> items, const DeviceCodec& codec, int quality, ocl::Trip& trip,
               const OnDevice& on_device, const std::function<void(std::size_t, const BatchOutcome&)>& done,
               const TakeResults& take = {});

}  // namespace cvocl
