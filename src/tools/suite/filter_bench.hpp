#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ocl/device.hpp"
#include "tools/parity.hpp"
#include "tools/suite/cuda_peer.hpp"

namespace cvocl::tools {

struct FilterCase {
  std::string chain;
  /// 1 or 3 for an 8-bit image with that many channels; none for the image as it is.
  std::optional<int> channels;
  /// Whether it counts in the geometric means.
  bool in_means = true;
};

/// Nine single filters, and outside the means an edge-finding chain, a branch and a measure.
const std::vector<FilterCase>& standard_cases();

/// `image`, cropped or repeated in mirror images to `size`, in the pixel type that the case asks for.
cv::Mat picture_for(const FilterCase& filter, const cv::Mat& image, cv::Size size);

struct PeerResult {
  /// For each call, by the host's clock.
  Timing time;
  /// Absent for work on the CPU, and for calls so slow that the host's clock says the same.
  std::optional<Timing> by_events;

  struct RoundTrip {
    Timing total;
    Timing upload;
    Timing download;
  };
  std::optional<RoundTrip> round_trip;
  /// Whether the round trip maps the host's memory and copies nothing.
  bool is_mapped = false;
  /// For `umat`: whether any stage fell back.
  bool ran_on_cpu = false;
  /// From the CPU's pixels. NPP's is taken away from the edges, since its border rule is another.
  std::optional<Difference> difference;
  double mean_difference = 0;

  [[nodiscard]] double ms(Clock clock) const {
    return (clock == Clock::events ? by_events.value_or(time) : time).median;
  }
};

struct FilterResult {
  FilterCase filter;
  Shape input;
  /// The faster way to copy the input within the device.
  PeerResult copy;
  /// Both absent for a chain that needs a device.
  std::optional<PeerResult> cpu;
  std::optional<PeerResult> umat;
  /// Stock OpenCV's CPU code, where the cpu backend has quicker loops of its own.
  std::optional<PeerResult> opencv;
  std::optional<PeerResult> npp;
  /// False where NPP computes something else, so that its time says nothing.
  bool npp_is_peer = true;
  PeerResult tuned;
  bool within_tolerance = true;

  /// Only if asked for.
  struct Pictures {
    cv::Mat input;
    cv::Mat output;
    cv::Mat reference;
  };
  std::optional<Pictures> pictures;

  /// The faster of NPP and umat.
  [[nodiscard]] std::optional<double> best_peer_ms(Clock clock) const;
};

struct FilterBench {
  ocl::Device& device;
  PlanOptions options;
  const CudaPeer* cuda = nullptr;
  bool keep_pictures = false;
};

/// The calling thread must be bound to the device.
FilterResult measure_filter(const FilterBench& bench, const FilterCase& filter, const cv::Mat& picture);

}  // namespace cvocl::tools
