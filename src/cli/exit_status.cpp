#include "cli/exit_status.hpp"

#include "cli/terminal/console.hpp"
#include "core/error.hpp"
#include "jobs/failure.hpp"
#include "ocl/build_error.hpp"

namespace cvocl::cli {
namespace {

ExitStatus status_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const UsageError&) {
    return ExitStatus::wrong_usage;
  } catch (const ocl::BuildError&) {
    return ExitStatus::wrong_usage;
  } catch (const DeviceError&) {
    return ExitStatus::device_unavailable;
  } catch (const cv::Exception& error) {
    const bool opencl =
        error.code == cv::Error::OpenCLApiCallError || error.code == cv::Error::OpenCLInitError;
    return opencl ? ExitStatus::device_unavailable : ExitStatus::io_failed;
  } catch (const std::exception&) {
    return ExitStatus::io_failed;
  }
}

}  // namespace

ExitStatus report_failure(const std::exception_ptr& failure) {
  log_error(failure_message(failure));
  return status_of(failure);
}

ExitStatus report_file_failure(const std::string& input, const std::exception_ptr& failure) {
  const std::string message = failure_message(failure);
  log_error(message.find(input) == std::string::npos ? input + ": " + message : message);
  // A chain that does not fit one file of many is that file's failure.
  const ExitStatus status = status_of(failure);
  return status == ExitStatus::wrong_usage ? ExitStatus::io_failed : status;
}

}  // namespace cvocl::cli
