#pragma once

#include "runtime/ports.hpp"

namespace cvocl {

/// The rows of an image that are at hand in host memory: a window that grows at its end, and may slide down.
class RowWindow {
 public:
  /// One that does not slide keeps all its rows. If `port` has memory, that is theirs. Otherwise it
  /// allocates some, `as_frame` for a device to map.
  RowWindow(const Shape& shape, bool slides, bool as_frame, Port port = {})
      : shape_(shape), slides_(slides), as_frame_(as_frame), port_(std::move(port)) {
    if (port_.version == 0) port_.version = new_version();
  }

  [[nodiscard]] int end() const { return end_; }

  /// Room for `rows`, which lie at or below end(). It may forget those above `first_needed`.
  Port extend(cv::Range rows, int first_needed);
  /// Not a view, since OpenCV would read past its edges and take other code paths.
  [[nodiscard]] Port port(cv::Range rows) const;
  /// Its pixels stay as they are while the window moves on.
  [[nodiscard]] cv::Mat share(cv::Range rows) const {
    return port_.host.rowRange(rows.start - top_, rows.end - top_);
  }
  void release() { port_.host.release(); }

 private:
  [[nodiscard]] cv::Mat new_rows(int count) const;
  void slide(cv::Range rows, int first_needed);

  Shape shape_;
  bool slides_;
  bool as_frame_;
  Port port_;
  /// The image's row that is the memory's first.
  int top_ = 0;
  int end_ = 0;
};

}  // namespace cvocl
