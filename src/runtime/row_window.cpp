#include "runtime/row_window.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace cvocl {

Port RowWindow::extend(cv::Range rows, int first_needed) {
  if (!slides_) {
    port_.host.create(shape_.size(), shape_.cv_type());
  } else if (rows.end - top_ > port_.host.rows) {
    slide(rows, first_needed);
  }
  end_ = rows.end;
  return port(rows);
}

void RowWindow::slide(cv::Range rows, int first_needed) {
  const int top = first_needed < end_ ? std::max(first_needed, top_) : std::min(first_needed, rows.start);
  const int kept = std::max(0, end_ - top);
  const cv::Mat old = port_.host;
  const bool is_shared = !old.empty() && std::atomic_ref(old.u->refcount).load() > 2;
  if (is_shared || rows.end - top > old.rows) {
    // A window that cannot let go of its first rows would otherwise copy them all at every step.
    const int room = top == top_ && !is_shared ? old.rows + old.rows / 2 : 0;
    port_.host =
        cv::Mat(std::clamp(room, rows.end - top, shape_.height - top), shape_.width, shape_.cv_type());
  }
  if (kept > 0) std::memmove(port_.host.data, old.ptr(top - top_), kept * old.step);
  top_ = top;
}

Port RowWindow::port(cv::Range rows) const {
  const cv::Mat& memory = port_.host;
  auto* first = const_cast<uchar*>(memory.ptr(rows.start - top_));
  return {.host = {rows.size(), memory.cols, memory.type(), first, memory.step},
          .version = rows.size() == shape_.height ? port_.version : 0,
          .staging = port_.staging};
}

}  // namespace cvocl
