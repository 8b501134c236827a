// What a user's kernel costs beside a device copy, and the Mandelbrot sample beside the same loop in C++.
// Run it from the repository's root; CVOCL_DEVICE picks the device. The status is 1 if any pixels are wrong.

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <opencv2/imgproc.hpp>

#include "core/difference.hpp"
#include "core/test_picture.hpp"
#include "graph/chain.hpp"
#include "runtime/executor.hpp"
#include "tools/suite/transfers.hpp"

namespace cvocl::tools {

constexpr int kIterations = 1000;

/// samples/kernels/mandelbrot.cl at its defaults, with the fused multiply-adds that a device has too.
/// In an unnamed namespace, Clang 19 leaves out the inline functions that its clones call.
#ifdef __x86_64__
__attribute__((target_clones("fma", "default")))
#endif
void mandelbrot_row(cv::Vec3b* pixels, int row, int width, int height) {
  const float pixel_size = 2.5F / height;
  const float cy = (row - (height - 1) / 2.0F) * pixel_size;
  for (int column = 0; column < width; ++column) {
    const float cx = -0.6F + (column - (width - 1) / 2.0F) * pixel_size;
    float x = 0;
    float y = 0;
    int steps = 0;
    for (; steps < kIterations && x * x + y * y <= 4; ++steps) {
      const float next_x = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next_x;
    }
    const auto wave = [steps](float phase) {
      return cv::saturate_cast<uchar>(127.5F + 127.5F * std::cos(std::sqrt(float(steps)) * 0.6F + phase));
    };
    pixels[column] = steps == kIterations ? cv::Vec3b() : cv::Vec3b(wave(2.2F), wave(2.8F), wave(3.5F));
  }
}

namespace {

/// Rows are handed out singly, since those through the set take far longer than the rest.
void mandelbrot(cv::Mat3b& image) {
  const auto rows = [&](const cv::Range& range) {
    for (int row = range.start; row < range.end; ++row)
      mandelbrot_row(image[row], row, image.cols, image.rows);
  };
  cv::parallel_for_({0, image.rows}, rows, image.rows);
}

double microseconds(const Trial& trial) {
  return 1000 * sample_in_turns({&trial, 1}, {.min_ms = 300, .min_runs = 5}).front().front().median;
}

class Benchmark {
 public:
  explicit Benchmark(ocl::Device& device) : device_(device) {}

  void against_a_copy() {
    const cv::Mat input = test_picture({3840, 2160, 3});
    double copy = INFINITY;
    for (const Batch& batch : device_copies(device_, Shape::of(input).bytes())) {
      copy = std::min(copy, microseconds(batch_trial(batch)));
    }
    fmt::print("3840x2160 RGB\n  {:<24}{:>10.1f} us\n", "device copy", copy);
    const auto row = [&](const char* name, const std::string& chain, const cv::Mat& expected) {
      const double time = measure(name, chain, input, expected, Tolerance::exact());
      fmt::print("{:.2f}x the copy\n", time / copy);
    };
    const cv::Mat inverse = ~input;
    cv::Mat mean;
    cv::blur(input, mean, {3, 3}, {-1, -1}, cv::BORDER_REPLICATE);
    const std::string invert = "tests/benchmarks/kernels/invert.cl";
    row("inverting color", invert, inverse);
    row("five of them", fmt::format("{0},{0},{0},{0},{0}", invert), inverse);
    row("3x3 mean, @radius 1", "tests/benchmarks/kernels/mean3x3.cl", mean);
  }

  void against_cpp() {
    cv::Mat3b expected(1080, 1920);
    mandelbrot(expected);
    const double host = microseconds([&] { return std::vector{elapsed_ms([&] { mandelbrot(expected); })}; });
    fmt::print("Mandelbrot, 1920x1080, {} iterations\n  {:<24}{:>10.1f} us\n", kIterations,
               fmt::format("C++ -O3, {} threads", cv::getNumThreads()), host);
    // On the boundary, the last bit of a float decides when a point escapes.
    const double time =
        measure("mandelbrot.cl", "samples/kernels/mandelbrot.cl", expected, expected, {1, 0.01});
    fmt::print("{:.1f}x the speed of C++\n", host / time);
  }

  [[nodiscard]] bool all_right() const { return all_right_; }

 private:
  /// Prints the start of a row.
  double measure(const char* name, const std::string& chain, const cv::Mat& input, const cv::Mat& expected,
                 const Tolerance& tolerance) {
    const Graph graph = bind_chain(parse_chain(chain), Shape::of(input));
    const auto executor = make_executor(Backend::tuned, graph, &device_);
    const cv::Mat output = result_of(*executor, input);
    const bool right = measure_difference(output, expected, tolerance).within_tolerance;
    all_right_ = all_right_ && right;
    const double time = microseconds(batch_trial(opencl_batch([&] { executor->compute(); })));
    fmt::print("  {:<24}{:>10.1f} us  {} launch  {}  ", name, time,
               make_plan(graph, target_of(device_.info())).passes.size(), right ? "right" : "WRONG");
    return time;
  }

  ocl::Device& device_;
  bool all_right_ = true;
};

}  // namespace
}  // namespace cvocl::tools

int main() try {
  const char* request = std::getenv("CVOCL_DEVICE");
  cvocl::ocl::Device device(cvocl::ocl::select_devices(request == nullptr ? "" : request).front());
  const cvocl::ocl::Binding binding(device);
  fmt::print("{}\n", device.info().name);
  cvocl::tools::Benchmark benchmark(device);
  benchmark.against_a_copy();
  benchmark.against_cpp();
  return benchmark.all_right() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
