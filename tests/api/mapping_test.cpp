// Which of a caller's Mats the device works on in place.

#include <future>

#include "api/opencl_calls.hpp"
#include "api/support.hpp"
#include "support/guarded_memory.hpp"

namespace cvocl::test {
namespace {

class Mapped : public OnDevice {
 protected:
  Mapped() {
    if (const char* before = std::getenv(kVariable)) before_ = before;
    setenv(kVariable, "1", 1);
  }
  ~Mapped() override { setenv(kVariable, before_.c_str(), 1); }

  /// How many images the call copies to or from the device. It must give the right pixels.
  [[nodiscard]] int copies_for(const cv::Mat& input, cv::Mat output) const {
    const cv::Mat expected = dilated(input);
    opencl_calls().transfers = 0;
    chain_.apply(input, output);
    EXPECT_TRUE(same(output, expected));
    return opencl_calls().transfers;
  }

 private:
  static constexpr const char* kVariable = "CVOCL_MAP_MEMORY";
  std::string before_;
  Chain chain_{kStencil, Backend::tuned};
};

TEST_F(Mapped, AreMatsWhoseRowsNeedNoPadding) {
  EXPECT_EQ(copies_for(noise({64, 10}), {}), 0);
  EXPECT_EQ(copies_for(noise({64, 10}).rowRange(3, 8), noise({64, 10}).rowRange(1, 6)), 0);
  EXPECT_EQ(copies_for(noise({61, 10}), {}), 2);
}

TEST_F(Mapped, AreNotViewsWhoseGapsAreTheParents) {
  EXPECT_EQ(copies_for(noise({64, 10}).colRange(0, 50), noise({64, 10}).colRange(0, 50)), 2);
  EXPECT_EQ(copies_for(noise({128, 10}).colRange(0, 64), {}), 1);
}

TEST_F(Mapped, AreNotMatsThatStartAtAnOddAddress) {
  const cv::Mat memory = noise({64, 11});
  const cv::Mat odd(10, 64, CV_8U, memory.data + 1);
  EXPECT_EQ(copies_for(odd, {}), 1);
  EXPECT_EQ(copies_for(noise({64, 10}), odd), 1);
}

TEST_F(Mapped, IsOneOfTwoMatsThatOverlap) {
  const cv::Mat memory = noise({64, 12});
  EXPECT_EQ(copies_for(memory, memory), 1);
  EXPECT_EQ(copies_for(memory.rowRange(0, 10), memory.rowRange(2, 12)), 1);
}

TEST_F(Mapped, MemoryMayBeReadOnlyAndEndWithTheImage) {
  const cv::Size size(128, 32);
  const GuardedMemory from(size.area());
  const GuardedMemory to(size.area());
  const cv::Mat input(size, CV_8U, from.data());
  noise(size).copyTo(input);
  from.allow(PROT_READ);
  EXPECT_EQ(copies_for(input, {size, CV_8U, to.data()}), 0);
}

TEST_F(Mapped, InputsMayServeSeveralThreads) {
  const cv::Mat input = noise({640, 480});
  const auto filter = [&] {
    for (int i = 0; i < 10; ++i) std::ignore = copies_for(input, {});
  };
  std::future<void> other = std::async(std::launch::async, filter);
  filter();
  other.get();
}

}  // namespace
}  // namespace cvocl::test
