#pragma once

#include "runtime/executor.hpp"

namespace cvocl {

/// The stages' OpenCV calls on Mats, which never involve OpenCL.
std::unique_ptr<Executor> make_cpu_executor(SharedGraph graph);

/// The same calls on UMats.
std::unique_ptr<Executor> make_umat_executor(SharedGraph graph);

}  // namespace cvocl
