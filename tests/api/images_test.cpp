// The pixels that a caller gets, for every way of passing an image.

#include <opencv2/imgproc.hpp>

#include "api/support.hpp"
#include "support/scratch.hpp"

namespace cvocl::test {
namespace {

class Images : public OnDevice {};
class UsersKernels : public OnDevice {};

/// Filters one view into another of the same parent or of a second, and checks every pixel of both parents.
template <class In, class Out>
void check_views(const Chain& chain, cv::Size whole, cv::Rect from, cv::Point to, bool one_parent) {
  SCOPED_TRACE(testing::Message() << whole << from << to << (one_parent ? " in one parent" : ""));
  const cv::Mat before = noise(whole);
  cv::Mat expected = one_parent ? before.clone() : noise(whole);
  const In source = copy_of<In>(before);
  Out target = copy_of<Out>(expected);
  if constexpr (std::is_same_v<In, Out>) {
    if (one_parent) target = source;
  }
  dilated(before(from)).copyTo(expected({to, from.size()}));
  chain.apply(source(from), target({to, from.size()}));
  EXPECT_TRUE(same(target, expected));
  EXPECT_TRUE(one_parent || same(source, before));
}

template <class In, class Out>
void check_all_views() {
  struct Case {
    cv::Size whole;
    cv::Rect from;
    cv::Point to;
  };
  const std::vector<Case> cases{
      {{64, 9}, {0, 0, 64, 9}, {0, 0}},   // laid out as the kernels want it
      {{64, 9}, {0, 0, 50, 7}, {0, 0}},   // the parent's pixels lie where the padding would
      {{64, 9}, {0, 1, 64, 7}, {0, 2}},   // whole rows
      {{61, 7}, {0, 0, 61, 7}, {0, 0}},   // each row has another alignment
      {{99, 9}, {3, 1, 83, 6}, {10, 2}},  // inside
      {{5, 5}, {4, 4, 1, 1}, {2, 2}}};
  for (const Backend backend : {Backend::cpu, Backend::tuned}) {
    const Chain chain(kStencil, backend);
    for (const auto& [whole, from, to] : cases) {
      check_views<In, Out>(chain, whole, from, to, false);
      if (std::is_same_v<In, Out>) check_views<In, Out>(chain, whole, from, to, true);
    }
  }
}

TEST_F(Images, ViewsOfUMatsAreWholeImagesAndMayOverlap) {
  check_all_views<cv::UMat, cv::UMat>();
}

TEST_F(Images, SoAreViewsOfMats) {
  check_all_views<cv::Mat, cv::Mat>();
  check_all_views<cv::Mat, cv::UMat>();
  check_all_views<cv::UMat, cv::Mat>();
}

/// The Oclgrind run takes this test on its device, where twelve programs compile in little time.
TEST_F(Images, EveryTypeIsInOpenCvsOrder) {
  const bool all_on_device = chosen_device().type() == "gpu";
  for (const int depth : {CV_8U, CV_16U, CV_32F}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const cv::Mat image = noise({37, 3}, CV_MAKETYPE(depth, channels));
      SCOPED_TRACE(cv::typeToString(image.type()));
      cv::Mat expected = image;
      if (channels >= 3) cv::cvtColor(image, expected, cv::COLOR_BGR2GRAY);
      if (channels == 4) {
        cv::merge(std::vector{expected, expected}, expected);
        cv::mixChannels(image, expected, {3, 1});
      }
      cv::UMat result;
      Chain("gray", Backend::cpu).apply(image, result);
      EXPECT_TRUE(same(result, expected, 1e-6));
      if (!all_on_device && image.type() != CV_8UC3) continue;
      result.release();
      EXPECT_EQ(apply(copy_of<cv::UMat>(image), result, "gray"), Backend::tuned);
      EXPECT_TRUE(same(result, expected, 1e-6));
    }
  }
}

TEST_F(Images, InPlaceCallsMayChangeTheType) {
  const cv::Mat colour = noise({64, 5}, CV_8UC3);
  cv::Mat expected;
  cv::cvtColor(colour, expected, cv::COLOR_BGR2GRAY);
  for (const Backend backend : {Backend::cpu, Backend::tuned}) {
    const Chain gray("gray", backend);
    auto mat = copy_of<cv::Mat>(colour);
    auto umat = copy_of<cv::UMat>(colour);
    EXPECT_EQ(gray.apply(mat, mat), backend);
    EXPECT_EQ(gray.apply(umat, umat), backend);
    EXPECT_TRUE(same(mat, expected));
    EXPECT_TRUE(same(umat, expected));
  }
}

TEST_F(Images, MatsMayOverlapWithoutAParent) {
  cv::Mat memory = noise({40, 30});
  const cv::Mat upper(20, 40, CV_8U, memory.ptr(0));
  const cv::Mat lower(20, 40, CV_8U, memory.ptr(3));
  const cv::Mat expected = dilated(upper);
  Chain(kStencil, Backend::cpu).apply(upper, lower);
  EXPECT_TRUE(same(lower, expected));
}

TEST_F(Images, SizesMayChangeAndResultsStayTheCallers) {
  const Chain chain(kStencil);
  std::vector<std::pair<cv::Mat, cv::UMat>> calls;
  // More sizes than a chain keeps, and then the first ones again.
  for (int call = 0; call < 24; ++call) {
    auto& [image, result] =
        calls.emplace_back(noise({32 * (1 + call / 2 % 2), 2 + call / 2 % 10}), cv::UMat());
    chain.apply(copy_of<cv::UMat>(image), result);
  }
  for (const auto& [image, result] : calls) EXPECT_TRUE(same(result, dilated(image)));
}

TEST_F(Images, UMatsAndTheirHostCopiesStayInStep) {
  const Chain chain(kStencil);
  for (const bool as_on_discrete_gpu : {false, true}) {
    cv::UMat source(8, 64, CV_8U);
    cv::UMat result(8, 64, CV_8U);
    for (const cv::UMat& image : {source, result}) {
      if (as_on_discrete_gpu) image.u->flags |= cv::UMatData::COPY_ON_MAP;
    }
    for (int round = 0; round < 3; ++round) {
      const cv::Mat image = noise(source.size());
      if (round == 0) image.copyTo(source.getMat(cv::ACCESS_WRITE));
      if (round > 0) image.copyTo(source);
      chain.apply(source, result);
      EXPECT_TRUE(same(result.getMat(cv::ACCESS_READ), dilated(image)));
    }
  }
}

TEST_F(Images, UMatsMayBorrowOneMat) {
  // Not aligned for the kernels' wide loads.
  cv::Mat memory = noise({64 * 8 + 4, 1});
  const cv::Mat image(8, 64, CV_8U, memory.data + 4);
  const cv::Mat expected = dilated(image);
  apply(image.getUMat(cv::ACCESS_READ), image.getUMat(cv::ACCESS_WRITE), kStencil);
  EXPECT_TRUE(same(image, expected));
}

TEST_F(Images, WhatIsNoImageIsRefusedAndNothingChanges) {
  const Chain chain(kStencil);
  const cv::Mat before = noise({8, 8});
  cv::Mat result = before.clone();
  const auto applying = [&](const auto& image) { return [&] { chain.apply(image, result); }; };
  EXPECT_THAT(applying(cv::Mat()), throws<UsageError>("src is empty"));
  EXPECT_THAT(applying(cv::UMat()), throws<UsageError>("src is empty"));
  EXPECT_THAT(applying(cv::Mat(4, 4, CV_64F)), throws<UsageError>("CV_64FC1"));
  EXPECT_THAT(applying(cv::UMat(4, 4, CV_8UC(5))), throws<UsageError>("1 to 4 channels"));
  EXPECT_THAT(applying(cv::Mat(std::vector{2, 3, 4}, CV_8U)), throws<UsageError>("3 dimensions"));
  EXPECT_THAT(applying(std::vector{before}), throws<UsageError>("must be a cv::Mat"));
  EXPECT_THAT([&] { apply(before, result, "crop:0:0:99:99"); }, throws<UsageError>("step 1 (crop)"));
  EXPECT_THAT([&] { chain.apply(before, cv::noArray()); }, throws<UsageError>("dst must be"));
  EXPECT_THAT([&] { chain.apply(before, result.row(0)); }, throws<UsageError>("cannot change its size"));
  cv::Mat_<float> floats;
  EXPECT_THAT([&] { chain.apply(before, floats); }, throws<UsageError>("cannot change its type"));
  EXPECT_TRUE(same(result, before));

  auto umat = copy_of<cv::UMat>(before);
  const cv::Mat mapped = umat.getMat(cv::ACCESS_READ);
  EXPECT_THAT(applying(umat), throws<UsageError>("src is a UMat that a Mat from getMat"));
  EXPECT_THAT([&] { chain.apply(before, umat); }, throws<UsageError>("dst is a UMat that a Mat from getMat"));
}

TEST_F(UsersKernels, SeeRgbTheTimeAndALentPicture) {
  const Scratch folder;
  const std::string file = folder.write("a,b:c=d.cl", R"(// @radius 0
float4 pixel(Image src, int2 xy, Image other) {
  return (float4)(fetch(src, xy).z, fetch(other, xy).x, (src.frame + src.time) / 255, 1);
})");
  Chain chain(escape(file) + ":other=logo");
  const cv::Mat image(2, 32, CV_8UC3, cv::Scalar(10, 20, 30));
  cv::Mat result;
  EXPECT_THAT([&] { chain.apply(image, result); }, throws<UsageError>("Chain::set_image"));
  EXPECT_THAT([&] { chain.set_image("other", image); }, throws<UsageError>("no Image parameter"));

  chain.set_image("logo", cv::Mat(1, 1, CV_8UC3, cv::Scalar(40, 50, 60)));
  const Chain copy = chain;
  chain.apply(image, result);
  EXPECT_EQ(result.at<cv::Vec3b>(1, 31), cv::Vec3b(0, 60, 10));
  chain.set_image("logo", cv::UMat(1, 1, CV_8UC3, cv::Scalar(70, 80, 90)));
  chain.set_time(3, 4);
  chain.apply(image, result);
  EXPECT_EQ(result.at<cv::Vec3b>(1, 31), cv::Vec3b(7, 90, 10));
  copy.apply(image, result);
  EXPECT_EQ(result.at<cv::Vec3b>(1, 31), cv::Vec3b(0, 60, 10));
}

TEST_F(UsersKernels, RawOnesRunOnUMatsAndTheFreeFunctionReadsThemOnce) {
  const Scratch folder;
  const std::string chain = escape(folder.write("next.cl", R"(
kernel void next(global const uchar* src, int src_step, int src_offset,
                 global uchar* dst, int dst_step, int dst_offset, int dst_rows, int dst_cols) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (x < dst_cols && y < dst_rows) dst[dst_offset + y * dst_step + x] = src[src_offset + y * src_step + x] + 1;
})"));
  const cv::UMat image(4, 32, CV_8U, cv::Scalar(7));
  cv::UMat result;
  apply(image, result, chain);
  std::filesystem::remove(folder / "next.cl");
  apply(result, result, chain);
  EXPECT_TRUE(same(result, cv::Mat(4, 32, CV_8U, cv::Scalar(9))));
}

}  // namespace
}  // namespace cvocl::test
