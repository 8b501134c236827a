#pragma once

#include <functional>

#include "ocl/api.hpp"

namespace cvocl::ocl {

/// The milliseconds, by the device's own clock, that the commands which `enqueue` queues take from the start
/// of the first to the end of the last. They run on a profiling queue, since profiling slows every launch.
double time_on_device(const std::function<void()>& enqueue);

}  // namespace cvocl::ocl
