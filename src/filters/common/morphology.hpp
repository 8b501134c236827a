#pragma once

// Filters that take the darkest or the brightest value of a window, once or in turn.

#include <opencv2/imgproc.hpp>

#include "core/filter.hpp"

namespace cvocl {

/// The comparisons of kernels/lib/pixels.cl.
constexpr const char* kErode = "lesser";
constexpr const char* kDilate = "greater";

Filter morphology_filter(std::string name, std::string help, cv::MorphTypes operation,
                         std::vector<const char*> extremes, std::vector<std::string> examples);

}  // namespace cvocl
