#include "cli/exit_status.hpp"

#include <new>
#include <opencv2/core.hpp>

#include "cli/terminal/console.hpp"
#include "core/error.hpp"
#include "ocl/build_error.hpp"

namespace cvocl::cli {
namespace {

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

ExitStatus report_failure(const std::exception& error) {
  const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
  if (is<std::bad_alloc>(error) || (opencv != nullptr && opencv->code == cv::Error::StsNoMem)) {
    log_error("out of memory; use a smaller image, or fewer --jobs");
    return ExitStatus::io_failed;
  }
  if (opencv != nullptr) {
    log_error("OpenCV failed in " + opencv->func + ": " + opencv->err);
    const bool opencl =
        opencv->code == cv::Error::OpenCLApiCallError || opencv->code == cv::Error::OpenCLInitError;
    return opencl ? ExitStatus::device_unavailable : ExitStatus::io_failed;
  }
  log_error(error.what());
  if (is<UsageError>(error) || is<ocl::BuildError>(error)) return ExitStatus::wrong_usage;
  return is<DeviceError>(error) ? ExitStatus::device_unavailable : ExitStatus::io_failed;
}

}  // namespace cvocl::cli
