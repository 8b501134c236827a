// libFuzzer's way in. CVOCL_FUZZ_TARGET picks the parser.

#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const char* target = std::getenv("CVOCL_FUZZ_TARGET");
  const auto verdict = cvocl::fuzz::run(target != nullptr ? target : "", {bytes, bytes + size});
  // -1 keeps the input out of the corpus.
  return verdict == cvocl::fuzz::Verdict::skipped ? -1 : 0;
}
