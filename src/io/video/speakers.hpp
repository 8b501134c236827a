#pragma once

#include "io/video/versions.hpp"

namespace cvocl::video {

/// The speakers of `from`, or the fewest that include them among those that the codec can name.
Speakers speakers_for(const AVCodec& codec, Speakers from);

}  // namespace cvocl::video
