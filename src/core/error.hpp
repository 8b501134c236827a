#pragma once

#include <stdexcept>

namespace cvocl {

/// A failure that the user can act on. Its message names the place, the cause and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An input could not be read, or an output could not be written.
class IoError : public Error {
 public:
  using Error::Error;
};

/// The request itself is wrong: a chain, an option, or a kernel that does not compile.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The device or backend is missing, or failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace cvocl
