#pragma once

#include "runtime/executor.hpp"

namespace cvocl {

/// Whether the bytes between the first and the last pixel of one image meet those of the other.
bool share_memory(const cv::Mat& one, const cv::Mat& other);

/// The stages' OpenCV calls on Mats, which never involve OpenCL.
std::unique_ptr<Executor> make_cpu_executor(std::vector<Stage> stages);

/// The same calls on UMats.
std::unique_ptr<Executor> make_umat_executor(std::vector<Stage> stages);

}  // namespace cvocl
