#pragma once

#include <string>

#include "jobs/files/file_job.hpp"

namespace cvocl {

/// Where the workers' time went, summed over a job's files.
struct TimeSpent {
  /// With reading. For a JPEG that the device decodes, reading and preparing it is all.
  double decode = 0;
  /// With transfers, and with the device's codec.
  double filter = 0;
  /// With writing.
  double encode = 0;
  std::size_t decoded_on_device = 0;
  std::size_t encoded_on_device = 0;
  bool used_device = false;

  void add(const FileResult& result);
  /// Of one of the three.
  [[nodiscard]] double share(double seconds) const;
  /// "decode 40%, device 5%, encode 55%"
  [[nodiscard]] std::string text() const;
};

}  // namespace cvocl
