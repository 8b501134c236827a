#include "api/arrays.hpp"

#include <fmt/format.h>

#include <opencv2/core/check.hpp>

#include "core/error.hpp"
#include "ocl/device.hpp"
#include "ocl/memory.hpp"

namespace cvocl::api {

Array::Array(cv::InputArray image, std::string_view name, const Shape& shape) : name_(name), shape_(shape) {
  if (image.isUMat()) {
    umat_ = image.getUMat();
  } else {
    mat_ = image.getMat();
  }
}

Array Array::input(cv::InputArray image, std::string_view name, ChannelOrder order) {
  if (!image.isMat() && !image.isUMat())
    throw UsageError(fmt::format("{} must be a cv::Mat or a cv::UMat", name));
  if (image.empty()) throw UsageError(fmt::format("{} is empty; check that the image was read", name));
  if (image.dims() != 2)
    throw UsageError(fmt::format("{} has {} dimensions, and an image has 2", name, image.dims()));
  Array array(image, name, Shape::of(image, order));
  array.require_own_context();
  return array;
}

void Array::check_output(cv::OutputArray image, std::string_view name, const Shape& shape, bool for_device) {
  if (!image.isMat() && !image.isUMat())
    throw UsageError(fmt::format("{} must be a cv::Mat or a cv::UMat", name));
  const bool size_fits = image.dims() == 2 && image.size() == shape.size();
  const bool type_fits = image.type() == shape.cv_type();
  if ((image.fixedType() && !type_fits) || (image.fixedSize() && !size_fits)) {
    throw UsageError(
        fmt::format("the result is {}x{} {}, and {} cannot change its {}; pass a plain Mat or UMat variable",
                    shape.width, shape.height, cv::typeToString(shape.cv_type()), name,
                    image.fixedSize() && !size_fits ? "size" : "type"));
  }
  if (!size_fits || !type_fits) return;
  const Array array(image, name, shape);
  array.require_own_context();
  if (for_device) array.require_unmapped();
}

Array Array::output(cv::OutputArray image, const Shape& shape) {
  image.create(shape.size(), shape.cv_type());
  return {image, "an output", shape};
}

Port Array::port(bool for_device) {
  if (for_device && on_device()) return {.device = umat_};
  if (mat_.empty()) mat_ = umat_.getMat(cv::ACCESS_RW);
  // Executors keep the header, and must not keep the caller's memory with it.
  return {.host = {mat_.size(), mat_.type(), mat_.data, mat_.step}};
}

void Array::require_own_context() const {
  if (!on_device()) return;
  if (ocl::Context::getCurrent().empty() ||
      ocl::context_of(static_cast<cl_mem>(umat_.u->handle)) != ocl::current_context()) {
    throw UsageError(fmt::format(
        "{} is a UMat of another OpenCL context than this thread's; bind the thread to the context "
        "that made it, or pass its pixels through a Mat",
        name_));
  }
}

void Array::require_unmapped() const {
  if (!on_device() || umat_.u->refcount == 0) return;
  throw UsageError(
      fmt::format("{} is a UMat that a Mat from getMat still refers to; release that Mat first", name_));
}

}  // namespace cvocl::api
