#include "ocl/rows.hpp"

#include "core/source.hpp"
#include "ocl/device.hpp"

namespace cvocl::ocl {
namespace {

using Triple = std::array<std::size_t, 3>;

Triple origin_of(const Rows& rows) {
  return {rows.offset % rows.pitch, rows.offset / rows.pitch, 0};
}

}  // namespace

void copy_rows(const Rows& from, const Rows& to, std::size_t row_bytes, int count) {
  const Triple region{row_bytes, std::size_t(count), 1};
  check(clEnqueueCopyBufferRect(current_queue(), from.buffer, to.buffer, origin_of(from).data(),
                                origin_of(to).data(), region.data(), from.pitch, 0, to.pitch, 0, 0, nullptr,
                                nullptr),
        "copy the image");
}

// On an H200 NVIDIA's driver takes 39 us for 4K RGB, and the kernel 15. A CPU's driver calls memcpy.
void RowCopier::copy(const Rows& from, const Rows& to, std::size_t row_bytes, int count) {
  if (device_.info().type == "cpu") return copy_rows(from, to, row_bytes, count);
  if (!launch_) launch_ = Launch(device_.program(kernel_file("copy_rows.cl").text), "copy_rows", {}, {32, 4});
  cl_uint index = 0;
  for (const Rows& rows : {from, to}) {
    launch_->set(index++, rows.buffer);
    launch_->set(index++, cl_ulong{rows.offset});
    launch_->set(index++, cl_ulong{rows.pitch});
  }
  launch_->set(index++, static_cast<cl_int>(row_bytes));
  launch_->set(index, count);
  // A row may start and end inside a run of 16 bytes.
  launch_->cover({static_cast<int>(row_bytes / 16) + 2, count});
  launch_->enqueue();
}

}  // namespace cvocl::ocl
