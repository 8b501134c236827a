#include "ocl/pinned.hpp"

namespace cvocl::ocl {

PinnedBuffer::PinnedBuffer(Device& device, std::size_t bytes) {
  const Binding binding(device);
  cl_int status = CL_SUCCESS;
  buffer_ =
      clCreateBuffer(current_context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status);
  check(status, "allocate pinned memory");
  queue_ = current_queue();
  data_ = clEnqueueMapBuffer(queue_, buffer_, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, nullptr,
                             nullptr, &status);
  if (status != CL_SUCCESS) clReleaseMemObject(buffer_);
  check(status, "map pinned memory");
  clRetainCommandQueue(queue_);
}

PinnedBuffer::~PinnedBuffer() {
  clEnqueueUnmapMemObject(queue_, buffer_, data_, 0, nullptr, nullptr);
  clFinish(queue_);
  clReleaseMemObject(buffer_);
  clReleaseCommandQueue(queue_);
}

}  // namespace cvocl::ocl
