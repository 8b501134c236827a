#include "ocl/pocl.hpp"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "ocl/launch.hpp"
#include "ocl/memory.hpp"
#include "support/device.hpp"

namespace cvocl::test {
namespace {

// Without turns, PoCL 1.8 and 5 abort here.
TEST(LaunchTurn, TwoQueuesRunOneKernelOnGrowingGrids) {
  const int steps = ocl::is_pocl_cpu(device().info()) ? 20'000'000 : 1000;
  const ocl::Program program = device().program(R"(
    kernel void count(volatile global int* total, int steps) {
      for (int i = 0; i < steps && get_global_id(0) == 0; ++i) ++*total;
    })");
  const auto queue_counting = [&](const cv::UMat& total, int items, int turns) {
    ocl::Launch launch(program, "count", {items, 1}, {1, 1});
    launch.add(ocl::buffer_of(total, cv::ACCESS_RW));
    launch.add(turns);
    launch.enqueue();
    clFlush(ocl::current_queue());
  };
  const cv::UMat first = ocl::upload_packed(cv::Mat1i(1, 1, 0));
  const cv::UMat second = ocl::upload_packed(cv::Mat1i(1, 1, 0));
  queue_counting(first, 1, 1);
  ocl::finish();
  queue_counting(first, 1, steps);
  {
    const ocl::Binding other(device());
    queue_counting(second, 2, steps);
  }
  const auto value_of = [](const cv::UMat& total) { return *total.getMat(cv::ACCESS_READ).ptr<int>(); };
  EXPECT_EQ(value_of(first), steps + 1);
  EXPECT_EQ(value_of(second), steps);
}

}  // namespace
}  // namespace cvocl::test
