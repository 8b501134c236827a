#pragma once

#include <stdexcept>

#include "cvocl/export.hpp"

namespace cvocl {

/// A failure that the user can act on. Its message names the place, the cause and the way out.
class CVOCL_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A file could not be read or written.
class CVOCL_EXPORT IoError : public Error {
 public:
  using Error::Error;
};

/// The request itself is wrong: a chain, an image's type, an option, or a kernel that does not compile.
class CVOCL_EXPORT UsageError : public Error {
 public:
  using Error::Error;
};

/// The device or backend is missing, or failed.
class CVOCL_EXPORT DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace cvocl
