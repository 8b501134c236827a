#include "tools/suite/cpu_matmul.hpp"

#include <cstring>
#include <opencv2/core.hpp>

namespace cvocl::tools {
namespace {

using Floats = float __attribute__((vector_size(32)));

// A task makes a square block of the product. Its slice of B, 64 KiB, stays in the second-level cache.
constexpr int kBlock = 128;
constexpr int kRows = 4;
constexpr int kVectors = 2;
constexpr int kColumns = 8 * kVectors;

struct Operands {
  const cv::Mat& a;
  const cv::Mat& b;
  cv::Mat& product;
};

[[gnu::always_inline]] inline void multiply_block(const Operands& m, int top, int left) {
  constexpr int kStrips = kBlock / kColumns;
  Floats slice[kStrips][kBlock][kVectors];
  Floats block[kBlock][kStrips][kVectors]{};
  for (int done = 0; done < m.a.cols; done += kBlock) {
    for (int k = 0; k < kBlock; ++k) {
      for (int strip = 0; strip < kStrips; ++strip) {
        std::memcpy(slice[strip][k], m.b.ptr<float>(done + k, left + strip * kColumns), sizeof slice[0][0]);
      }
    }
    for (int y = 0; y < kBlock; y += kRows) {
      const auto* factors = m.a.ptr<float>(top + y, done);
      const std::size_t pitch = m.a.cols;
      for (int strip = 0; strip < kStrips; ++strip) {
        Floats sums[kRows * kVectors]{};
        for (int k = 0; k < kBlock; ++k) {
#pragma GCC unroll 8
          for (int i = 0; i < kRows * kVectors; ++i) {
            sums[i] += factors[i / kVectors * pitch + k] * slice[strip][k][i % kVectors];
          }
        }
#pragma GCC unroll 8
        for (int i = 0; i < kRows * kVectors; ++i) block[y + i / kVectors][strip][i % kVectors] += sums[i];
      }
    }
  }
  for (int y = 0; y < kBlock; ++y)
    std::memcpy(m.product.ptr<float>(top + y, left), block[y], sizeof block[y]);
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]]
#endif
void multiply_block_with_avx2(const Operands& operands, int top, int left) {
  multiply_block(operands, top, left);
}

}  // namespace

void multiply_on_cpu(const cv::Mat& a, const cv::Mat& b, cv::Mat& product) {
  CV_Assert(a.type() == CV_32F && a.isContinuous() && a.rows == a.cols && a.rows % kBlock == 0);
  CV_Assert(b.type() == a.type() && b.size() == a.size());
  product.create(a.size(), CV_32F);
  const Operands operands{a, b, product};
  const bool has_avx2 = cv::checkHardwareSupport(CV_CPU_AVX2) && cv::checkHardwareSupport(CV_CPU_FMA3);
  const int across = a.rows / kBlock;
  cv::parallel_for_({0, across * across}, [&](const cv::Range& blocks) {
    for (int i = blocks.start; i < blocks.end; ++i) {
      if (has_avx2) {
        multiply_block_with_avx2(operands, i / across * kBlock, i % across * kBlock);
      } else {
        multiply_block(operands, i / across * kBlock, i % across * kBlock);
      }
    }
  });
}

}  // namespace cvocl::tools
