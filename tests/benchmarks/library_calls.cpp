// What one call of the library costs beside the stock OpenCV call that it replaces, as a Markdown table.
// It is a program like any user's, and takes the device as its argument.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cvocl/cvocl.hpp>
#include <functional>
#include <opencv2/core/bufferpool.hpp>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

namespace {

using Call = std::function<void()>;

double microseconds(const Call& call, int count) {
  cv::ocl::finish();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) call();
  cv::ocl::finish();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / count;
}

/// The median of five batches of about 20 ms, each with one wait.
double per_call(const Call& call) {
  call();
  const int count = std::clamp(static_cast<int>(20e3 / microseconds(call, 2)), 1, 500);
  std::vector<double> times(5);
  for (double& time : times) time = microseconds(call, count);
  std::ranges::sort(times);
  return times[2];
}

struct Case {
  const char* chain;
  int type;
  void (*stock)(cv::InputArray src, cv::OutputArray dst);
};

/// Smooth noise has about as many edges as a photograph.
cv::Mat smooth_noise(int type) {
  cv::Mat coarse(135, 240, type);
  cv::randu(coarse, cv::Scalar::all(0), cv::Scalar::all(256));
  cv::Mat image;
  cv::resize(coarse, image, {3840, 2160}, 0, 0, cv::INTER_CUBIC);
  return image;
}

void measure(const Case& test) {
  const cv::Mat image = smooth_noise(test.type);
  cv::UMat frame;
  image.copyTo(frame);
  const cv::UMat view = frame(cv::Rect(1, 1, 3838, 2158));
  cv::UMat result;
  cv::Mat on_host;

  const cvocl::Chain chain(test.chain);
  const double first = microseconds([&] { chain.apply(frame, result); }, 1);
  const double whole = per_call([&] { chain.apply(frame, result); });
  const double by_text = per_call([&] { cvocl::apply(frame, result, test.chain); });
  const double stock = per_call([&] { test.stock(frame, result); });
  const double of_view = per_call([&] { chain.apply(view, result); });
  const double of_mat = per_call([&] { chain.apply(image, on_host); });
  const double stock_mat = per_call([&] { test.stock(image, on_host); });
  std::printf("| `%s` | %s | %.1f | %.1f | %.1f | %.1f | %.0f | %.0f | %.0f |\n", test.chain,
              image.channels() == 1 ? "gray" : "BGR", stock, whole, by_text, of_view, stock_mat, of_mat,
              first / 1e3);
}

/// A slider: each call has a value that the one before had not.
void measure_set(const char* text, const char* parameter, double from) {
  const cv::Mat image = smooth_noise(CV_8UC3);
  cv::UMat frame;
  image.copyTo(frame);
  cv::UMat result;
  cv::Mat on_host;

  cvocl::Chain chain(text, {.channels = cvocl::Chain::Channels::rgb});
  int step = 0;
  const auto slide = [&] { chain.set(parameter, from * (1 + ++step % 100 / 100.0)); };
  const double unchanged = per_call([&] { chain.apply(frame, result); });
  const double of_mat = per_call([&] { chain.apply(image, on_host); });
  const double alone = per_call(slide);
  const double with_call = per_call([&] {
    slide();
    chain.apply(frame, result);
  });
  std::printf("| `%s` | `%s` | %.1f | %.0f | %.1f | %.1f |\n", text, parameter, unchanged, of_mat, alone,
              with_call);
}

}  // namespace

int main(int argc, char** argv) try {
  const cvocl::Device device = cvocl::Device::find(argc > 1 ? argv[1] : "");
  device.bind();
  // Without the pool, and without BORDER_ISOLATED below, stock OpenCV is far slower.
  cv::ocl::getOpenCLAllocator()->getBufferPoolController()->setMaxReservedSize(std::size_t{1} << 30);
  std::printf(
      "%s, 3840x2160, microseconds a call\n\n"
      "| Chain | Input | OpenCV, UMat | Chain::apply | cvocl::apply | A view | OpenCV, Mat | cvocl, Mat | "
      "First call, ms |\n"
      "|---|---|---|---|---|---|---|---|---|\n",
      device.name().c_str());
  using In = cv::InputArray;
  using Out = cv::OutputArray;
  constexpr int kBorder = cv::BORDER_DEFAULT | cv::BORDER_ISOLATED;
  const std::vector<Case> cases{
      {"sobel:dx=1:dy=0", CV_8UC1, [](In src, Out dst) { cv::Sobel(src, dst, -1, 1, 0); }},
      {"blur:size=5", CV_8UC3,
       [](In src, Out dst) {
         cv::GaussianBlur(src, dst, {5, 5}, 0, 0, kBorder);
       }},
      {"median:5", CV_8UC3, [](In src, Out dst) { cv::medianBlur(src, dst, 5); }},
      {"bilateral:9:50:5", CV_8UC3, [](In src, Out dst) { cv::bilateralFilter(src, dst, 9, 50, 5); }},
      {"canny:50:150", CV_8UC1, [](In src, Out dst) { cv::Canny(src, dst, 50, 150); }},
      {"dilate:15", CV_8UC1, [](In src, Out dst) { cv::dilate(src, dst, cv::Mat::ones(15, 15, CV_8U)); }}};
  for (const Case& test : cases) measure(test);

  std::printf(
      "\n| Chain, on RGB | Parameter | apply, UMat | apply, Mat | set | set and apply, UMat |\n"
      "|---|---|---|---|---|---|\n");
  measure_set("blur:size=5:sigma=1", "blur.sigma", 1);
  measure_set("threshold:100", "threshold.level", 100);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
