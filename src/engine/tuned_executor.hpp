#pragma once

#include "engine/executor.hpp"

namespace cvocl {

/// Plans the stages, compiles each pass and binds its arguments, so that a run only queues the launches.
std::unique_ptr<Executor> make_tuned_executor(std::span<const Stage> stages, ocl::Device& device,
                                              const PlanOptions& options);

}  // namespace cvocl
