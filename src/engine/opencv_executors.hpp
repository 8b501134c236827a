#pragma once

#include "engine/executor.hpp"

namespace cvocl {

/// The stages' OpenCV calls on Mats, which never involve OpenCL.
std::unique_ptr<Executor> make_cpu_executor(std::vector<Stage> stages);

/// The same calls on UMats.
std::unique_ptr<Executor> make_umat_executor(std::vector<Stage> stages);

}  // namespace cvocl
