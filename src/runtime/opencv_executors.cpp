#include "runtime/opencv_executors.hpp"

#include "ocl/host_access.hpp"
#include "ocl/memory.hpp"

namespace cvocl {
namespace {

/// The calls of a chain with the images between them. Nothing is filtered in place, which is wrong on a
/// device.
template <class Image>
struct Calls {
  explicit Calls(std::vector<Stage> chain)
      : stages(std::move(chain)),
        images(stages.size() + 1),
        workspace(stages.size(), Workspace(std::is_same_v<Image, cv::UMat>)) {}

  void run(std::size_t stage) {
    workspace[stage].rewind();
    stages[stage].opencv(images[stage], images[stage + 1], workspace[stage]);
  }

  void run_all() {
    for (std::size_t stage = 0; stage < stages.size(); ++stage) run(stage);
  }

  std::vector<Stage> stages;
  std::vector<Image> images;
  std::vector<Workspace> workspace;
};

/// A header that knows of no parent, since OpenCV's filters read past a view into it.
cv::Mat isolated(const cv::Mat& image) {
  return {image.size(), image.type(), image.data, image.step};
}

class CpuExecutor final : public Executor {
 public:
  explicit CpuExecutor(std::vector<Stage> stages) : calls_(std::move(stages)) {}

  void upload(const cv::Mat& input) override {
    input_ = input;
    calls_.images.front() = isolated(input);
  }

  void compute(const Placement& /*placement*/) override { calls_.run_all(); }
  void finish() override {}
  void download(cv::Mat& output) override { calls_.images.back().copyTo(output); }

  /// The last stage writes straight into `output`, which spares a copy of the image.
  void run(const cv::Mat& input, cv::Mat& output, const Placement& placement) override {
    if (output.empty() || share_memory(input, output)) return Executor::run(input, output, placement);
    upload(input);
    cv::Mat& last = calls_.images.back();
    last = isolated(output);
    calls_.run_all();
    if (last.data != output.data) last.copyTo(output);
    last.release();
  }

  std::vector<RanOn> observe() override {
    calls_.run_all();
    return {calls_.stages.size(), RanOn::cpu};
  }

 private:
  Calls<cv::Mat> calls_;
  cv::Mat input_;
};

class UmatExecutor final : public Executor {
 public:
  explicit UmatExecutor(std::vector<Stage> stages) : calls_(std::move(stages)) {}
  ~UmatExecutor() override { clFinish(ocl::current_queue()); }
  UmatExecutor(const UmatExecutor&) = delete;
  UmatExecutor& operator=(const UmatExecutor&) = delete;

  void upload(const cv::Mat& input) override {
    ocl::reporting_failure([&] {
      input.copyTo(calls_.images.front());
      // After a stage has fallen back, OpenCV puts off the transfer until a kernel asks for the buffer.
      ocl::buffer_of(calls_.images.front());
    });
  }

  void compute(const Placement& /*placement*/) override {
    ocl::reporting_failure([&] { calls_.run_all(); });
  }

  void finish() override { ocl::finish(); }

  void download(cv::Mat& output) override {
    ocl::reporting_failure([&] { calls_.images.back().copyTo(output); });
  }

  std::vector<RanOn> observe() override {
    compute({});  // Every image must exist before it can be watched.
    std::vector<RanOn> places;
    for (std::size_t stage = 0; stage < calls_.stages.size(); ++stage) {
      std::vector<cv::UMat> watched{calls_.images[stage], calls_.images[stage + 1]};
      const auto& workspace = calls_.workspace[stage].umats;
      watched.insert(watched.end(), workspace.begin(), workspace.end());
      const bool on_host =
          ocl::host_touches(watched, [&] { ocl::reporting_failure([&] { calls_.run(stage); }); });
      places.push_back(on_host ? RanOn::cpu : RanOn::device);
    }
    return places;
  }

 private:
  Calls<cv::UMat> calls_;
};

}  // namespace

bool share_memory(const cv::Mat& one, const cv::Mat& other) {
  const auto starts_before_end = [](const cv::Mat& image, const cv::Mat& of) {
    return std::less<const uchar*>()(image.data, of.ptr(of.rows - 1) + of.cols * of.elemSize());
  };
  return starts_before_end(one, other) && starts_before_end(other, one);
}

std::unique_ptr<Executor> make_cpu_executor(std::vector<Stage> stages) {
  return std::make_unique<CpuExecutor>(std::move(stages));
}

std::unique_ptr<Executor> make_umat_executor(std::vector<Stage> stages) {
  return std::make_unique<UmatExecutor>(std::move(stages));
}

}  // namespace cvocl
