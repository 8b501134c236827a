#include "filters/common/opencv_morphology.hpp"

#include <cmath>
#include <optional>

#include "filters/common/ellipse_cover.hpp"
#include "filters/common/nonfinite.hpp"

namespace cvocl {
namespace {

/// Up to these sizes, OpenCV's own ellipse is the quickest on the host, and stays on a device.
constexpr int kLargestStockEllipse = 7;
constexpr int kLargestStockEllipseOnDevice = 31;

/// Erodes or dilates Mats.
class HostExtremes {
 public:
  explicit HostExtremes(const cv::Mat& element) : element_(element) {
    if (element.rows <= kLargestStockEllipse || element.at<uchar>(0, 0) != 0) return;
    const EllipseCover& cover = cover_.emplace(element);
    rectangle_ = cv::Mat::ones(cover.reach * 2 + cv::Size(1, 1), CV_8U);
    centres_ = cv::Mat::zeros(element.size() - cover.reach * 2, CV_8U);
    for (const cv::Point& centre : cover.centres) centres_(centre + cv::Point(centres_.size() / 2)) = 1;
  }

  [[nodiscard]] bool is_covered() const { return cover_.has_value(); }

  cv::Mat operator()(cv::MorphTypes extreme, const cv::Mat& src, cv::OutputArray dst,
                     Workspace& workspace) const {
    cv::Mat& room = workspace.next().getMatRef();
    dst.create(src.size(), src.type());
    cv::Mat result = dst.getMat();
    if (!has_wild_samples(src, INFINITY)) {
      of_numbers(extreme, src, result, room);
      return result;
    }
    cv::Mat numbers = src.clone();
    cv::patchNaNs(numbers, extreme == cv::MORPH_ERODE ? INFINITY : -INFINITY);
    of_numbers(extreme, numbers, result, room);
    cv::Mat has_number(src.size(), CV_8UC(src.channels()));
    of_numbers(cv::MORPH_DILATE, src == numbers, has_number, room);
    result.setTo(NAN, ~has_number);
    return result;
  }

 private:
  void of_numbers(cv::MorphTypes extreme, const cv::Mat& src, cv::Mat& dst, cv::Mat& rectangles) const {
    // OpenCV's default border is the largest finite value, which would beat an infinity.
    const auto apply = [extreme](const cv::Mat& from, cv::Mat& to, const cv::Mat& window) {
      cv::morphologyEx(from, to, extreme, window, {-1, -1}, 1, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
    };
    if (!cover_) return apply(src, dst, element_);
    apply(src, rectangles, rectangle_);
    apply(rectangles, dst, centres_);
    if (src.rows <= cover_->radius) return;
    const auto add_pole = [&](cv::Range from, cv::Range to) {
      cv::Mat rows = dst.rowRange(to);
      if (extreme == cv::MORPH_ERODE) return cv::min(rows, src.rowRange(from), rows);
      cv::max(rows, src.rowRange(from), rows);
    };
    const cv::Range upper(0, src.rows - cover_->radius);
    add_pole(upper, upper + cover_->radius);
    add_pole(upper + cover_->radius, upper);
  }

  cv::Mat element_;
  std::optional<EllipseCover> cover_;
  cv::Mat rectangle_;
  /// OpenCV's time goes by the points of a window that are set.
  cv::Mat1b centres_;
};

void morphology_on_host(const HostExtremes& extremes, cv::MorphTypes operation, const cv::Mat& src,
                        cv::OutputArray dst, Workspace& workspace) {
  const auto once = [&](cv::MorphTypes extreme) {
    return extremes(extreme, src, workspace.next(), workspace);
  };
  const auto opened = [&] { return extremes(cv::MORPH_DILATE, once(cv::MORPH_ERODE), dst, workspace); };
  const auto closed = [&] { return extremes(cv::MORPH_ERODE, once(cv::MORPH_DILATE), dst, workspace); };
  switch (operation) {
    case cv::MORPH_OPEN:
      opened();
      break;
    case cv::MORPH_CLOSE:
      closed();
      break;
    case cv::MORPH_TOPHAT:
      cv::subtract(src, opened(), dst);
      break;
    case cv::MORPH_BLACKHAT:
      cv::subtract(closed(), src, dst);
      break;
    case cv::MORPH_GRADIENT:
      cv::subtract(extremes(cv::MORPH_DILATE, src, dst, workspace), once(cv::MORPH_ERODE), dst);
      break;
    default:
      extremes(operation, src, dst, workspace);
  }
}

}  // namespace

OpenCvCall opencv_morphology(cv::MorphTypes operation, const cv::Mat& element) {
  return [operation, element, extremes = HostExtremes(element)](cv::InputArray src, cv::OutputArray dst,
                                                                Workspace& workspace) {
    if (!src.isUMat()) return morphology_on_host(extremes, operation, src.getMat(), dst, workspace);
    if (!extremes.is_covered() || element.rows <= kLargestStockEllipseOnDevice)
      return cv::morphologyEx(src, dst, operation, element);
    Workspace on_host(false);
    cv::Mat result;
    morphology_on_host(extremes, operation, src.getMat(), result, on_host);
    result.copyTo(dst);
  };
}

}  // namespace cvocl
