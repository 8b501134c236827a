#include <algorithm>
#include <cfloat>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "filters/common/moments.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// For Mats and UMats.
template <class Image>
class MomentCalls {
 public:
  MomentCalls(const WantedMoments& wanted, Workspace& workspace) : wanted_(wanted), workspace_(workspace) {}

  std::vector<Moments> of(const Image& src, const Shape& input) {
    const cv::Range rows = own_rows_of(src, workspace_);
    const Image image = (wanted_.of_laplacian ? laplacian(src, input) : src).rowRange(rows);
    std::vector<Moments> channels(image.channels());
    channels[0].pixels = image.total();
    if (wanted_.nonzero) channels[0].nonzero = count_not_black(image);
    if (input.depth == Depth::f32) {
      add_floats(image, channels);
    } else {
      add_integers(image, input.white() * (wanted_.of_laplacian ? 4 : 1), channels);
    }
    return channels;
  }

 private:
  static constexpr bool kOnDevice = std::is_same_v<Image, cv::UMat>;

  Image& next() {
    if constexpr (kOnDevice) {
      return workspace_.next().getUMatRef();
    } else {
      return workspace_.next().getMatRef();
    }
  }

  static Image channel_of(const Image& image, int channel, Image& room) {
    if (image.channels() == 1) return image;
    cv::extractChannel(image, room, channel);
    return room;
  }

  /// In the narrowest type that holds it exactly.
  Image laplacian(const Image& src, const Shape& input) {
    Image luma = channel_or_luma(src, input);
    const int depth = input.depth == Depth::u8 ? CV_16S : input.depth == Depth::u16 ? CV_32F : CV_64F;
    if (depth == CV_64F) {
      Image& wide = next();
      luma.convertTo(wide, CV_64F, kFloatLaplacianScale);
      luma = wide;
    }
    Image& result = next();
    cv::Laplacian(luma, result, depth, 1, 1, 0, kDefaultBorder);
    return result;
  }

  Image channel_or_luma(const Image& src, const Shape& input) {
    Image& luma = next();
    if (!input.has_colour()) return channel_of(src, 0, luma);
    cv::cvtColor(src, luma, input.order == ChannelOrder::bgr ? cv::COLOR_BGR2GRAY : cv::COLOR_RGB2GRAY);
    return luma;
  }

  std::size_t count_not_black(const Image& image) {
    Image& colours = next();
    if (image.channels() < 3) return cv::countNonZero(channel_of(image, 0, colours));
    if (image.channels() == 4) cv::cvtColor(image, colours, cv::COLOR_RGBA2RGB);
    Image& black = next();
    cv::inRange(image.channels() == 4 ? colours : image, cv::Scalar::all(0), cv::Scalar::all(0), black);
    return image.total() - cv::countNonZero(black);
  }

  static void find_range(const Image& plane, cv::InputArray mask, Moments& moments) {
    double least = 0;
    double greatest = 0;
    cv::minMaxIdx(plane, &least, &greatest, nullptr, nullptr, mask);
    moments.least = least;
    moments.greatest = greatest;
  }

  /// No sample is further from zero than `peak`.
  void add_integers(const Image& image, double peak, std::vector<Moments>& channels) {
    Image& room = next();
    for (int c = 0; c < image.channels(); ++c) {
      channels[c].count = image.total();
      if (wanted_.range) find_range(channel_of(image, c, room), cv::noArray(), channels[c]);
    }
    if (!wanted_.sums) return;
    // OpenCV's kernels sum integers in 32 bits, which do for 2^23 bytes.
    if (kOnDevice && image.depth() != CV_8U) {
      Image& wide = next();
      image.convertTo(wide, CV_64F);
      return add_tile(wide, channels);
    }
    // A sum under 2^48 survives the way through a mean and a deviation, so rounding brings it back exactly.
    const int most = static_cast<int>(std::min(0x1p48 / (peak * peak), 0x1p23));
    const cv::Size tile(std::min(image.cols, most), std::max(most / image.cols, 1));
    for (int y = 0; y < image.rows; y += tile.height) {
      for (int x = 0; x < image.cols; x += tile.width) {
        add_tile(image(cv::Rect({x, y}, tile) & cv::Rect({}, image.size())), channels);
      }
    }
  }

  void add_tile(const Image& tile, std::vector<Moments>& channels) const {
    const long double count = tile.total();
    cv::Scalar mean;
    cv::Scalar deviation;
    if (wanted_.squares) {
      cv::meanStdDev(tile, mean, deviation);
    } else {
      mean = cv::sum(tile) / static_cast<double>(count);
    }
    for (int c = 0; c < tile.channels(); ++c) {
      channels[c].offsets = channels[c].sum += std::round(count * mean[c]);
      channels[c].squares += std::round(count * mean[c] * mean[c] + count * deviation[c] * deviation[c]);
    }
  }

  void add_floats(const Image& image, std::vector<Moments>& channels) {
    Image& room = next();
    Image& finite = next();
    Image& wide = next();
    for (int c = 0; c < image.channels() && (wanted_.sums || wanted_.range); ++c) {
      Moments& moments = channels[c];
      const Image plane = channel_of(image, c, room);
      cv::inRange(plane, -FLT_MAX, FLT_MAX, finite);
      moments.count = cv::countNonZero(finite);
      if (moments.count == 0) continue;
      if (wanted_.range) find_range(plane, finite, moments);
      if (!wanted_.sums) continue;
      cv::Scalar mean;
      cv::Scalar deviation;
      plane.convertTo(wide, CV_64F);
      cv::meanStdDev(wide, mean, deviation, finite);
      moments.sum = moments.count * mean[0];
      if (!wanted_.squares) continue;
      const double centre = static_cast<float>(mean[0]);
      cv::subtract(wide, cv::Scalar(centre), wide);
      cv::meanStdDev(wide, mean, deviation, finite);
      moments.centre = centre;
      moments.offsets = moments.count * mean[0];
      moments.squares = moments.offsets * mean[0] + moments.count * deviation[0] * deviation[0];
    }
  }

  const WantedMoments& wanted_;
  Workspace& workspace_;
};

}  // namespace

std::vector<Moments> opencv_moments(cv::InputArray src, const Shape& input, const WantedMoments& wanted,
                                    Workspace& workspace) {
  if (src.isUMat()) return MomentCalls<cv::UMat>(wanted, workspace).of(src.getUMat(), input);
  return MomentCalls<cv::Mat>(wanted, workspace).of(src.getMat(), input);
}

}  // namespace cvocl
