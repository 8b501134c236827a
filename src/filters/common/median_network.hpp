#pragma once

#include <string>

namespace cvocl {

/// The macro MEDIAN_NETWORK of kernels/smoothing/median/network.cl: the medians of `rows` windows of `size`
/// by `size`, one below the other, sharing the sorting of the image rows that they have in common.
std::string median_network(int size, int rows);

}  // namespace cvocl
