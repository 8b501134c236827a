#pragma once

#include <optional>
#include <string>

#include "codecs/batch.hpp"

namespace cvocl {

/// Decodes and encodes a few small files on the device, beside libjpeg. Returns how they differ, or how the
/// device failed. Once the programs are loaded it takes about a millisecond.
std::optional<std::string> check_codec(const DeviceCodec& codec, const Target& target,
                                       const OnDevice& on_device);

}  // namespace cvocl
