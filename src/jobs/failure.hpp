#pragma once

#include <exception>
#include <new>
#include <opencv2/core.hpp>
#include <string>

namespace cvocl {

/// In words for the user, also for the exceptions that are not cvocl's own.
inline std::string failure_message(const std::exception_ptr& failure) {
  constexpr const char* kNoMemory = "out of memory; use a smaller image, or fewer --jobs";
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    return kNoMemory;
  } catch (const cv::Exception& error) {
    return error.code == cv::Error::StsNoMem ? kNoMemory
                                             : "OpenCV failed in " + error.func + ": " + error.err;
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace cvocl
