#include "tools/suite/matmul.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <opencv2/core.hpp>
#include <utility>

#include "ocl/memory.hpp"
#include "support/device.hpp"
#include "tools/suite/cpu_matmul.hpp"

namespace cvocl::tools {
namespace {

cv::Mat random_matrix(int side) {
  cv::Mat matrix(side, side, CV_32F);
  cv::randu(matrix, -1, 1);
  return matrix;
}

/// Each kernel runs once, with no timing, which a simulator could not afford.
void expect_right_products(int side) {
  const cv::Mat a = random_matrix(side);
  const cv::Mat b = random_matrix(side);
  for (const auto& [type, local_memory] : {std::pair{"cpu", 32768}, {"gpu", 32768}, {"gpu", 49152}}) {
    ocl::DeviceInfo info = test::device().info();
    info.type = type;
    info.local_memory = std::min<std::uint64_t>(info.local_memory, local_memory);
    ocl::Device device(info);
    const ocl::Binding binding(device);
    const std::array buffers{ocl::upload_packed(a), ocl::upload_packed(b), ocl::allocate(a.step * side)};
    ocl::Launch launch = matmul_launch(device, side);
    for (const cv::UMat& buffer : buffers) launch.add(ocl::buffer_of(buffer));
    launch.add(side);
    launch.enqueue();
    cv::Mat product(side, side, CV_32F);
    ocl::read_rows(ocl::buffer_of(buffers.back()), product.step, product);
    EXPECT_TRUE(cv::checkRange(product)) << type;
    EXPECT_LT(cv::norm(product, cv::Mat(a * b), cv::NORM_INF | cv::NORM_RELATIVE), kMatmulTolerance) << type;
  }
}

TEST(Matmul, TheCpuProductIsOpenCvs) {
  const cv::Mat a = random_matrix(256);
  const cv::Mat b = random_matrix(256);
  cv::Mat product;
  multiply_on_cpu(a, b, product);
  EXPECT_LT(cv::norm(product, cv::Mat(a * b), cv::NORM_INF), 1e-4);
}

TEST(Matmul, EveryKernelMultipliesOneBlock) {
  expect_right_products(128);
}

TEST(Matmul, EveryKernelMultipliesSeveralBlocks) {
  expect_right_products(256);
}

TEST(Matmul, TheMeasuredProductAgreesWithTheCpu) {
  EXPECT_TRUE(measure_matmul(test::device(), 256, nullptr).agrees());
}

}  // namespace
}  // namespace cvocl::tools
