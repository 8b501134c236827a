#include "io/turn.hpp"

#include <opencv2/core.hpp>

namespace cvocl {

Turn Turn::of(int exif) {
  return {exif >= 5, exif == 2 || exif == 3 || exif == 6 || exif == 7,
          exif == 3 || exif == 4 || exif == 7 || exif == 8};
}

void Turn::place(const cv::Mat& band, int top, cv::Mat& upright) const {
  cv::Rect area(0, top, band.cols, band.rows);
  if (transpose) area = {area.y, area.x, area.height, area.width};
  if (mirror_x) area.x = upright.cols - area.br().x;
  if (mirror_y) area.y = upright.rows - area.br().y;
  cv::Mat target = upright(area);
  if (transpose) cv::transpose(band, target);
  const cv::Mat& from = transpose ? target : band;
  if (mirror_x || mirror_y) {
    cv::flip(from, target, mirror_x && mirror_y ? -1 : mirror_x ? 1 : 0);
  } else if (!transpose) {
    band.copyTo(target);
  }
}

}  // namespace cvocl
