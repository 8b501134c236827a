#include "api/failures.hpp"

#include <new>
#include <opencv2/core.hpp>

#include "ocl/build_error.hpp"

namespace cvocl::api {

void rethrow_typed(bool users_kernels) {
  try {
    throw;
  } catch (const ocl::BuildError& error) {
    if (users_kernels) throw UsageError(error.what());
    throw DeviceError(error.what());
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
    const std::string message = "OpenCV failed in " + error.func + ": " + error.err;
    if (error.code == cv::Error::OpenCLApiCallError || error.code == cv::Error::OpenCLInitError) {
      throw DeviceError(message);
    }
    throw Error(message);
  } catch (const std::exception& error) {
    throw Error(error.what());
  }
}

}  // namespace cvocl::api
