#include "jobs/files/time_spent.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cvocl {

void TimeSpent::add(const FileResult& result) {
  decode += result.report.decode_seconds;
  filter += result.report.filter_seconds;
  encode += result.encode_seconds;
  decoded_on_device += result.report.decoded_on == RanOn::device ? 1 : 0;
  encoded_on_device += result.encoded_on == RanOn::device ? 1 : 0;
  used_device |= result.report.device != nullptr;
}

double TimeSpent::share(double seconds) const {
  return seconds / std::max(decode + filter + encode, 1e-9);
}

std::string TimeSpent::text() const {
  std::string text =
      fmt::format("{} {:.0f}%, {} {:.0f}%, {} {:.0f}%", decoded_on_device > 0 ? "read" : "decode",
                  100 * share(decode), used_device ? "device" : "filter", 100 * share(filter),
                  encoded_on_device > 0 ? "write" : "encode", 100 * share(encode));
  if (decoded_on_device + encoded_on_device > 0)
    text += fmt::format("; the device decoded {} and encoded {}", decoded_on_device, encoded_on_device);
  return text;
}

}  // namespace cvocl
