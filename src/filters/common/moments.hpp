#pragma once

#include <limits>

#include "filters/common/survey.hpp"

namespace cvocl {

/// The finite values of one channel. A tally of moments is one of these for each channel. Those of integers
/// are exact.
struct Moments {
  long double count = 0;
  long double sum = 0;
  /// The sums of value - centre and of its square. Floats have a centre near their mean, so that little
  /// cancels.
  long double centre = 0;
  long double offsets = 0;
  long double squares = 0;
  long double least = std::numeric_limits<long double>::infinity();
  long double greatest = -std::numeric_limits<long double>::infinity();
  /// In the first channel: all pixels, and those whose colour is not black.
  long double pixels = 0;
  long double nonzero = 0;

  void add(const Moments& other);
  /// The same values about another centre.
  [[nodiscard]] Moments about(long double new_centre) const;
  /// NaN without values.
  [[nodiscard]] long double mean() const { return sum / count; }
  [[nodiscard]] long double variance() const;
};

/// What to find. The rest of a Moments means nothing.
struct WantedMoments {
  bool sums = false;
  /// Only with the sums.
  bool squares = false;
  bool range = false;
  bool nonzero = false;
  /// Of one channel, the luma's Laplacian, instead of the image's own.
  bool of_laplacian = false;
};

/// A float image's Laplacian is scaled by this on the way, so that it stays finite.
constexpr double kFloatLaplacianScale = 0.125;

/// Takes the scratch slots `slot` and `slot + 1`.
Survey moments_survey(const Shape& input, const WantedMoments& wanted, int slot);

/// The OpenCV side of that survey.
std::vector<Moments> opencv_moments(cv::InputArray src, const Shape& input, const WantedMoments& wanted,
                                    Workspace& workspace);

}  // namespace cvocl
