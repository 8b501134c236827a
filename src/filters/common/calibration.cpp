#include "filters/common/calibration.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <opencv2/core.hpp>
#include <set>
#include <vector>

#include "core/error.hpp"
#include "core/quotes.hpp"
#include "core/text.hpp"
#include "filters/common/storage_file.hpp"
#include "filters/common/text_file.hpp"

namespace cvocl {
namespace {

/// The first entry that has one of the names, whatever its case and underscores, or an empty node.
cv::FileNode calibration_entry(const cv::FileNode& root, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const cv::FileNode& entry : root) {
      std::string key = lower_case(entry.name());
      std::erase(key, '_');
      if (key == name) return entry;
    }
  }
  return {};
}

/// Those of a number, of lists within lists, or of a matrix's `data`.
std::vector<double> numbers_under(const cv::FileNode& node, std::string_view what) {
  if (node.isMap()) return numbers_under(node["data"], what);
  if ((node.isInt() || node.isReal()) && std::isfinite(node.real())) return {node.real()};
  if (!node.isSeq() || node.begin() == node.end()) {
    const std::string found = node.isString() ? "the text " + in_quotes(node.string())
                              : node.isReal() ? "NaN or infinity"
                                              : "nothing";
    throw UsageError(fmt::format("{} holds {} in place of a finite number; correct it", what, found));
  }
  std::vector<double> numbers;
  for (const cv::FileNode& item : node)
    std::ranges::copy(numbers_under(item, what), std::back_inserter(numbers));
  return numbers;
}

cv::FileNode camera_matrix_entry(const cv::FileNode& camera) {
  return calibration_entry(camera,
                           {"cameramatrix", "k", "mtx", "intrinsicmatrix", "intrinsics", "intrinsic"});
}

/// `root`, or the one entry of it that has a camera matrix, as Kalibr's cam0.
cv::FileNode camera_in(const cv::FileNode& root) {
  if (!camera_matrix_entry(root).empty()) return root;
  std::vector<std::string> names = root.keys();
  std::vector<std::string> cameras;
  for (const cv::FileNode& entry : root) {
    if (entry.isMap() && !camera_matrix_entry(entry).empty()) cameras.push_back(entry.name());
  }
  if (cameras.size() == 1) return root[cameras.front()];
  if (!cameras.empty())
    throw UsageError(fmt::format("it has the cameras {}; keep one", fmt::join(cameras, ", ")));
  if (names.size() > 12) {
    names.resize(12);
    names.emplace_back("...");
  }
  throw UsageError(
      fmt::format("it has no camera_matrix, cameraMatrix or K among [{}]; name the 3x3 matrix so",
                  fmt::join(names, ", ")));
}

cv::Matx33d camera_matrix_in(const cv::FileNode& camera) {
  const cv::FileNode entry = camera_matrix_entry(camera);
  const std::vector<double> given = numbers_under(entry, entry.name());
  // Kalibr's fx, fy, cx and cy.
  const std::vector<double> numbers =
      given.size() == 4 ? std::vector<double>{given[0], 0, given[2], 0, given[1], given[3], 0, 0, 1} : given;
  if (numbers.size() != 9) {
    throw UsageError(
        fmt::format("{} has {} numbers, and it takes the 9 of a 3x3 matrix", entry.name(), given.size()));
  }
  if (numbers[0] <= 0 || numbers[4] <= 0 || numbers[3] != 0 || numbers[6] != 0 || numbers[7] != 0 ||
      numbers[8] != 1) {
    throw UsageError(fmt::format("{} is {}; it takes fx, skew, cx, 0, fy, cy, 0, 0, 1, with fx and fy over 0",
                                 entry.name(), fmt::join(given, ", ")));
  }
  return cv::Matx33d(numbers.data());
}

void read_distortion(const cv::FileNode& root, Calibration& calibration) {
  const cv::FileNode entry =
      calibration_entry(root, {"distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff",
                               "distcoefs", "d", "dist", "distortion"});
  if (entry.empty()) throw UsageError("it has no distortion_coefficients, distCoeffs or D; add them");
  const std::vector<double> numbers = numbers_under(entry, entry.name());

  const cv::FileNode flag = calibration_entry(root, {"fisheyemodel", "fisheye"});
  const std::string model = lower_case(calibration_entry(root, {"distortionmodel"}).string());
  const bool named_fisheye = model == "equidistant" || model == "fisheye";
  if (!named_fisheye && !model.empty() && model != "plumb_bob" && model != "rational_polynomial" &&
      model != "radtan") {
    throw UsageError(fmt::format(
        "its distortion_model is {}; calibrate for plumb_bob, rational_polynomial or equidistant", model));
  }
  if (!calibration_entry(root, {"xi"}).empty())
    throw UsageError("it has xi, of the omnidirectional model; calibrate as a pinhole or a fisheye");
  calibration.is_fisheye = named_fisheye || (flag.isString() ? lower_case(flag.string()) == "true"
                                                             : flag.isInt() && flag.real() != 0);
  calibration.might_be_fisheye = numbers.size() == 4 && flag.empty() && model.empty();

  const std::vector counts = calibration.is_fisheye ? std::vector{4} : std::vector{4, 5, 8, 12, 14};
  if (std::ranges::count(counts, std::ssize(numbers)) == 0) {
    throw UsageError(
        fmt::format("{} has {} numbers, and {}", entry.name(), numbers.size(),
                    calibration.is_fisheye ? "a fisheye takes 4" : "it takes 4, 5, 8, 12 or 14"));
  }
  std::ranges::copy(numbers, calibration.coefficients.begin());
}

/// `otherwise`, if the file gives none.
cv::Size2d calibrated_size(const cv::FileNode& root, cv::Size otherwise) {
  std::vector<double> sides;
  for (const cv::FileNode& entry : {calibration_entry(root, {"imagewidth", "width"}),
                                    calibration_entry(root, {"imageheight", "height"})}) {
    if (!entry.empty()) std::ranges::copy(numbers_under(entry, entry.name()), std::back_inserter(sides));
  }
  const cv::FileNode both = calibration_entry(root, {"imagesize", "cameraresolution", "resolution", "dim"});
  if (sides.empty() && both.empty()) return otherwise;
  if (sides.empty()) sides = numbers_under(both, both.name());
  if (sides.size() != 2 || sides[0] < 1 || sides[1] < 1) {
    throw UsageError(
        fmt::format("its image size is {}; give image_width and image_height", fmt::join(sides, "x")));
  }
  return {sides[0], sides[1]};
}

cv::Matx33d scaled_camera(const cv::Matx33d& camera, cv::Size2d from, cv::Size to) {
  const double across = to.width / from.width;
  const double down = to.height / from.height;
  // Scaling may have rounded a side.
  if (std::abs(across - down) >= 1 / std::min(from.width, from.height) * std::max(1.0, across)) {
    throw UsageError(
        fmt::format("it is for {}x{} pixels, and the image is {}x{}, of other proportions; undistort before "
                    "cropping or turning, or calibrate at this size",
                    from.width, from.height, to.width, to.height));
  }
  // What stays in place is the first pixel's outer corner, at -0.5.
  return cv::Matx33d(across, 0, (across - 1) / 2, 0, down, (down - 1) / 2, 0, 0, 1) * camera;
}

}  // namespace

Calibration read_calibration(const std::string& path, cv::Size size) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  if (std::set<std::string>{".gz", ".mat", ".npy", ".npz", ".p", ".pickle", ".pkl"}.contains(ending)) {
    throw UsageError(
        fmt::format("cannot use the calibration {}: it is a {} file; save it as plain YAML, XML or JSON, "
                    "with cv::FileStorage",
                    path, ending));
  }
  const std::string text = read_text_file(path, 16, "keep only the camera matrix and the coefficients");
  try {
    const cv::FileStorage storage = parse_storage(text);
    const cv::FileNode root = camera_in(storage.root());
    Calibration calibration{.camera = camera_matrix_in(root)};
    read_distortion(root, calibration);
    calibration.camera = scaled_camera(calibration.camera, calibrated_size(root, size), size);
    return calibration;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("cannot use the calibration {}: {}", path, error.what()));
  }
}

}  // namespace cvocl
