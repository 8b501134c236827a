#pragma once

// For the few loops on the CPU that are written for AVX2. Each has a portable twin with the same result,
// which cv::setUseOptimized(false) selects.

#include <opencv2/core/utility.hpp>

#ifdef __x86_64__
#include <immintrin.h>
#define CVOCL_AVX2 [[gnu::target("avx2")]]
#endif

namespace cvocl {

/// Lets a benchmark find where such a loop stands in for one of OpenCV's, and time OpenCV's at its best too.
struct OwnLoops {
  bool allowed = true;
  bool used = false;
};
inline thread_local OwnLoops own_loops;

inline bool has_avx2() {
  const bool has = own_loops.allowed && cv::checkHardwareSupport(CV_CPU_AVX2);
  own_loops.used |= has;
  return has;
}

#ifdef CVOCL_AVX2
CVOCL_AVX2 inline __m128i load_16_bytes(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}

CVOCL_AVX2 inline __m256i load_32_bytes(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

CVOCL_AVX2 inline void store_32_bytes(void* to, __m256i bytes) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), bytes);
}

CVOCL_AVX2 inline __m256i load_halves(const void* low, const void* high) {
  return _mm256_set_m128i(load_16_bytes(high), load_16_bytes(low));
}

CVOCL_AVX2 inline void store_16_bytes(void* to, __m128i bytes) {
  _mm_storeu_si128(static_cast<__m128i*>(to), bytes);
}

CVOCL_AVX2 inline void store_8_bytes(void* to, __m128i bytes) {
  _mm_storel_epi64(static_cast<__m128i*>(to), bytes);
}
#endif

}  // namespace cvocl
