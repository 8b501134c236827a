#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>
#include <span>

#include "core/shape.hpp"

namespace cvocl {

/// Hands over the bands of a faultless PNG whose rows hold just the samples of `shape`. False for the others,
/// which libvips must decode from the top or explain: those with a palette, interlacing, a transparent
/// colour, fewer than 8 bits, very many pixels, or damage.
bool decode_plain_png(std::span<const unsigned char> file, const Shape& shape,
                      const std::function<void(cv::Mat band, int top)>& take);

}  // namespace cvocl
