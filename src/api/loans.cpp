#include "api/loans.hpp"

#include <opencv2/core/bufferpool.hpp>
#include <opencv2/core/ocl.hpp>

namespace cvocl::api {
namespace {

/// A UMat from Mat::getUMat, whose memory the Mat may free or change as soon as the call returns.
bool borrows_from_host(const cv::UMat& image) {
  return image.u != nullptr && image.u->tempUMat();
}

/// The driver keeps a released buffer for as long as it is in use, but a pool hands it to the next queue.
bool buffers_are_pooled() {
  const cv::MatAllocator* allocator = cv::ocl::getOpenCLAllocator();
  return allocator->getBufferPoolController("OCL")->getMaxReservedSize() > 0 ||
         allocator->getBufferPoolController("HOST_ALLOC")->getMaxReservedSize() > 0;
}

bool is_over(const ocl::Shared<cl_event>& event) {
  cl_int status = CL_QUEUED;
  clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status <= CL_COMPLETE;
}

}  // namespace

void Loans::cover(const cv::UMat& input, const cv::UMat& output) {
  if (borrows_from_host(input) || borrows_from_host(output)) {
    ocl::finish();
    return loans_.clear();
  }
  while (loans_.size() > 1 && is_over(loans_.front().done)) loans_.pop_front();
  if (!buffers_are_pooled()) return;
  if (!loans_.empty()) {
    Loan& latest = loans_.back();
    if (latest.images[0].u == input.u && latest.images[1].u == output.u) return;
    latest.done = ocl::mark();
    clFlush(ocl::current_queue());
  }
  loans_.push_back({{input, output}});
}

}  // namespace cvocl::api
