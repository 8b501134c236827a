#include "ocl/staging.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <vector>

#include "core/error.hpp"

namespace cvocl::ocl {
namespace {

/// Below this a driver's own copying costs no more.
constexpr std::size_t kLeastToStage = std::size_t{1} << 20;
constexpr std::size_t kMostPinned = std::size_t{64} << 20;
constexpr std::size_t kBandBytes = std::size_t{8} << 20;

void copy_in_parallel(const cv::Mat& from, const cv::Mat& to) {
  constexpr double kBytesPerTask = 1 << 17;
  cv::parallel_for_(
      {0, from.rows}, [&](const cv::Range& rows) { from.rowRange(rows).copyTo(to.rowRange(rows)); },
      std::max(1.0, static_cast<double>(from.total() * from.elemSize()) / kBytesPerTask));
}

}  // namespace

bool Staging::prepare(const cv::Mat& image, std::size_t pitch) {
  const std::size_t bytes = pitch * image.rows;
  if (refused_ || bytes < kLeastToStage || pitch > kBandBytes) return false;
  if (capacity_ >= std::min(bytes, kMostPinned)) return true;
  release();
  try {
    pinned_ = std::make_unique<PinnedBuffer>(device_, std::min(bytes, kMostPinned));
    capacity_ = std::min(bytes, kMostPinned);
  } catch (const DeviceError&) {
    refused_ = true;
  }
  return !refused_;
}

template <class Move, class Drain>
void Staging::in_bands(const cv::Mat& image, std::size_t pitch, const Move& move, const Drain& drain) {
  const auto band_rows = static_cast<int>(kBandBytes / pitch);
  std::size_t used = 0;
  for (int top = 0; top < image.rows; top += band_rows) {
    const cv::Range rows(top, std::min(top + band_rows, image.rows));
    if (used + rows.size() * pitch > capacity_) {
      drain();
      used = 0;
    }
    move(rows,
         cv::Mat(rows.size(), image.cols, image.type(), static_cast<uchar*>(pinned_->data()) + used, pitch));
    clFlush(current_queue());
    used += rows.size() * pitch;
  }
  drain();
}

void Staging::write(const cv::Mat& image, cl_mem buffer, std::size_t pitch) {
  const auto move = [&](const cv::Range& rows, const cv::Mat& staged) {
    copy_in_parallel(image.rowRange(rows), staged);
    check(clEnqueueWriteBuffer(current_queue(), buffer, CL_FALSE, rows.start * pitch, rows.size() * pitch,
                               staged.data, 0, nullptr, nullptr),
          "upload the image");
  };
  in_bands(image, pitch, move, [] { check(clFinish(current_queue()), "upload the image"); });
}

void Staging::read(cl_mem buffer, std::size_t pitch, cv::Mat& image) {
  struct Arrival {
    cv::Range rows;
    cv::Mat staged;
    Shared<cl_event> done;
  };
  std::vector<Arrival> arrivals;
  const auto move = [&](const cv::Range& rows, const cv::Mat& staged) {
    cl_event done = nullptr;
    check(clEnqueueReadBuffer(current_queue(), buffer, CL_FALSE, rows.start * pitch, rows.size() * pitch,
                              staged.data, 0, nullptr, &done),
          "download the image");
    arrivals.push_back({rows, staged, {done, clReleaseEvent}});
  };
  in_bands(image, pitch, move, [&] {
    for (const Arrival& arrival : arrivals) {
      cl_event done = arrival.done.get();
      check(clWaitForEvents(1, &done), "download the image");
      copy_in_parallel(arrival.staged, image.rowRange(arrival.rows));
    }
    arrivals.clear();
  });
}

void Staging::release() {
  pinned_.reset();
  capacity_ = 0;
}

}  // namespace cvocl::ocl
