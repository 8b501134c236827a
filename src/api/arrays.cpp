#include "api/arrays.hpp"

#include <fmt/format.h>

#include <opencv2/core/check.hpp>

#include "core/error.hpp"
#include "ocl/device.hpp"
#include "ocl/memory.hpp"

namespace cvocl::api {

Array::Array(cv::InputArray image, const char* name)
    : name_(name), shape_(Shape::of(image, ChannelOrder::bgr)) {
  if (!image.isUMat()) {
    mat_ = image.getMat();
    return;
  }
  umat_ = image.getUMat();
  if (!on_device()) return;
  if (ocl::Context::getCurrent().empty() ||
      ocl::context_of(static_cast<cl_mem>(umat_.u->handle)) != ocl::current_context()) {
    throw UsageError(fmt::format(
        "{} is a UMat of another OpenCL context than this thread's; bind the thread to the context "
        "that made it, or pass its pixels through a Mat",
        name));
  }
}

Array Array::input(cv::InputArray src) {
  if (!src.isMat() && !src.isUMat()) throw UsageError("src must be a cv::Mat or a cv::UMat");
  if (src.empty()) throw UsageError("src is empty; check that the image was read");
  if (src.dims() != 2) throw UsageError(fmt::format("src has {} dimensions, and an image has 2", src.dims()));
  return {src, "src"};
}

Array Array::output(cv::OutputArray dst, const Shape& shape) {
  if (!dst.isMat() && !dst.isUMat()) throw UsageError("dst must be a cv::Mat or a cv::UMat");
  const bool size_fits = dst.dims() == 2 && dst.size() == shape.size();
  if ((dst.fixedType() && dst.type() != shape.cv_type()) || (dst.fixedSize() && !size_fits)) {
    throw UsageError(
        fmt::format("the result is {}x{} {}, and dst cannot change its {}; pass a plain Mat or UMat variable",
                    shape.width, shape.height, cv::typeToString(shape.cv_type()),
                    dst.fixedSize() && !size_fits ? "size" : "type"));
  }
  dst.create(shape.size(), shape.cv_type());
  return {dst, "dst"};
}

cv::Mat Array::on_host() {
  if (mat_.empty()) mat_ = umat_.getMat(cv::ACCESS_RW);
  // Executors keep the header, and must not keep the caller's memory with it.
  return {mat_.size(), mat_.type(), mat_.data, mat_.step};
}

void Array::require_unmapped() const {
  if (!on_device() || umat_.u->refcount == 0) return;
  throw UsageError(
      fmt::format("{} is a UMat that a Mat from getMat still refers to; release that Mat first", name_));
}

}  // namespace cvocl::api
