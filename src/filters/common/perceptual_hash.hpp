#pragma once

#include "filters/common/survey.hpp"

namespace cvocl {

/// Its tally is the luma's exact sum over each of 32x32 equal areas, row by row.
Survey area_sums_survey(const Shape& input, int slot);

/// 16 hex digits: a bit for each of the 8x8 lowest frequencies of those sums, set if it is above their
/// median.
std::string perceptual_hash(const Tally& area_sums);

}  // namespace cvocl
