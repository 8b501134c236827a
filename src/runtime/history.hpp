#pragma once

#include <vector>

#include "runtime/ports.hpp"

namespace cvocl {

/// What lasts from one frame of a video or stack to the next: the images of @prev, and the sums of `project`.
/// They stay where the executor left them, so all frames must run in order, on one backend and device.
class History {
 public:
  [[nodiscard]] bool is_on_device() const;
  /// Whether any frame got as far as this projection of the wiring.
  [[nodiscard]] bool has_frames_for(const Wiring::Projection& projection) const;

  /// Whether the value comes of such a projection, and so is no result.
  [[nodiscard]] bool lacks_frames_for(const Graph& graph, Value value) const;

  /// Completes ports that come from ports_for(). After the last frame it downloads. Throws UsageError if an
  /// image has changed its shape.
  void lend(const Graph& graph, Ports& ports);
  /// A run's numbers, without those of a projection that no frame has reached.
  [[nodiscard]] Readings read(const Graph& graph, const Tallies& tallies) const;
  /// Takes what a run has left in them.
  void remember(const Graph& graph, Ports& ports, const Readings& readings);

 private:
  struct Slot {
    Port latest;
    /// The memory of the one before, for the next.
    Port spare;
    Shape shape;
    std::size_t frames = 0;
  };

  [[nodiscard]] cv::Mat projected(const Graph& graph, const Wiring::Projection& projection) const;

  std::size_t frames_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace cvocl
