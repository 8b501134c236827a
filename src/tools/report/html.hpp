#pragma once

// The pieces of a page that refers to no other file and runs no script. Each takes text, and escapes it.

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace cvocl::tools::html {

/// `body` is markup.
std::string page(std::string_view title, std::string_view body);
/// `tag` may carry attributes, as in `p class="note"`.
std::string text(std::string_view tag, std::string_view content);
/// `markup` is not escaped.
std::string element(std::string_view tag, std::string_view markup);
/// The first row is the head. Columns but the first align to the right.
std::string table(const std::vector<std::vector<std::string>>& rows);

struct Bar {
  std::string label;
  double upload_ms = 0;
  double compute_ms = 0;
  double download_ms = 0;
};

std::string stacked_bars(std::string_view caption, const std::vector<Bar>& bars);

struct Curve {
  struct Point {
    cv::Size size;
    double speedup = 0;
  };
  /// "tuned" or "umat"
  std::string backend;
  bool with_transfers = false;
  std::vector<Point> points;
};

/// Speed-up against size, both on logarithmic axes. Empty if no curve has a point.
std::string speedup_chart(std::string_view caption, const std::vector<Curve>& curves);

/// Shrunk to fit. With `keep_specks`, a single bright pixel stays visible.
std::string picture(std::string_view caption, const cv::Mat& image, bool keep_specks = false);

}  // namespace cvocl::tools::html
