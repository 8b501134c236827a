#include "runtime/row_window.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "ocl/frames.hpp"

namespace cvocl {

cv::Mat RowWindow::new_rows(int count) const {
  return as_frame_ ? ocl::new_frame(shape_.with_size({shape_.width, count}))
                   : cv::Mat(count, shape_.width, shape_.cv_type());
}

Port RowWindow::extend(cv::Range rows, int first_needed) {
  if (!slides_) {
    if (port_.host.empty()) port_.host = new_rows(shape_.height);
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
    port_.host = new_rows(std::clamp(room, rows.end - top, shape_.height - top));
  }
  if (kept > 0) std::memmove(port_.host.data, old.ptr(top - top_), kept * old.step);
  top_ = top;
}

Port RowWindow::port(cv::Range rows) const {
  return {.host = ocl::bare_rows(port_.host, rows - top_),
          .version = rows.size() == shape_.height ? port_.version : 0,
          .staging = port_.staging};
}

}  // namespace cvocl
