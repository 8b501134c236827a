// Uses every name in the headers of cvocl 0.1.0, and checks what they promise. Runs in ../inputs.

#include <cvocl/cvocl.hpp>
#include <cvocl/error.hpp>
#include <cvocl/export.hpp>
#include <iostream>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>
#include <sstream>
#include <type_traits>
#include <utility>

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__)

using cvocl::Chain;
using cvocl::Device;
using Backend = Chain::Backend;

class CVOCL_EXPORT OwnError : public cvocl::IoError {
 public:
  using IoError::IoError;
};

static_assert(std::is_convertible_v<cvocl::Error*, std::runtime_error*>);
static_assert(std::is_nothrow_move_constructible_v<Chain> && std::is_nothrow_move_assignable_v<Chain>);
static_assert(noexcept(cvocl::version()));
static_assert(noexcept(std::declval<const Device&>().index()));

namespace {

int failures = 0;

void check(bool holds, const char* claim) {
  if (!holds) std::cout << "failed: " << claim << '\n';
  failures += holds ? 0 : 1;
}

template <class Expected, class Call>
bool throws(Call call) {
  try {
    call();
  } catch (const cvocl::Error& error) {
    return dynamic_cast<const Expected*>(&error) != nullptr && *error.what() != '\0';
  }
  return false;
}

bool same(cv::InputArray a, cv::InputArray b) {
  return a.size() == b.size() && a.type() == b.type() && cv::norm(a.getMat(), b.getMat(), cv::NORM_INF) == 0;
}

cv::Mat noise(int type) {
  cv::Mat image(19, 37, type);
  cv::randu(image, 0, CV_MAT_DEPTH(type) == CV_32F ? 1 : 256);
  return image;
}

void free_functions() {
  std::istringstream version(cvocl::version());
  int major = -1, minor = -1, patch = -1;
  char dot = 0;
  CHECK(version >> major >> dot >> minor >> dot >> patch && major + minor > 0);
  CHECK(cvocl::escape(R"(a,b:c=d\e f)") == R"(a\,b\:c\=d\\e f)");

  const cv::Mat image = noise(CV_8UC3);
  cv::Mat result = image.clone();
  CHECK(cvocl::apply(result, result, "invert") == Backend::cpu);
  CHECK(same(result, ~image));
}

void images() {
  const Chain flip("flip:v", Backend::cpu);
  for (const int depth : {CV_8U, CV_16U, CV_32F}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const cv::Mat image = noise(CV_MAKETYPE(depth, channels));
      cv::Mat result, expected;
      cv::flip(image, expected, 0);
      CHECK(flip.apply(image, result) == Backend::cpu && same(result, expected));
    }
  }

  cv::Mat luma;
  Chain("gray", {}).apply(cv::Mat(1, 1, CV_8UC3, cv::Scalar(255, 0, 0)), luma);
  CHECK(luma.type() == CV_8UC1 && luma.at<uchar>(0) == 29);

  // No pixel around a view is read or written.
  cv::Mat bright(9, 9, CV_8UC1, 255), frame(9, 9, CV_8UC1, 7);
  const cv::Rect middle(3, 3, 3, 3);
  bright(middle) = 0;
  Chain("dilate:3", Backend::automatic).apply(bright(middle), frame(middle));
  CHECK(cv::sum(frame)[0] == 7 * (81 - 9));
}

void copies() {
  const cv::Mat image = noise(CV_8UC3);
  const auto inverts = [&](const Chain& chain) {
    cv::Mat result;
    chain.apply(image, result);
    return same(result, ~image);
  };
  Chain original(std::string("invert")), assigned("copy"), moved_to("copy");
  Chain copied(original);
  assigned = original;
  CHECK(inverts(copied) && inverts(assigned));
  const Chain moved(std::move(original));
  moved_to = std::move(copied);
  original = moved;
  CHECK(inverts(moved) && inverts(moved_to) && inverts(original));
}

void errors() {
  CHECK(throws<cvocl::UsageError>([] { Chain("nonesuch"); }));
  CHECK(throws<cvocl::UsageError>([] { Chain("missing.cl"); }));
  CHECK(throws<cvocl::UsageError>([] { Chain("invert").set_image("logo", noise(CV_8UC3)); }));
  CHECK(throws<cvocl::DeviceError>([] { Device::find("nonesuch"); }));
  CHECK(throws<cvocl::IoError>([] { throw OwnError("a program's own"); }));
  CHECK(throws<cvocl::Error>([] { throw cvocl::Error(std::string("the base")); }));

  const cv::Mat before = noise(CV_8UC3);
  cv::Mat result = before.clone();
  for (const cv::Mat& unfit : {cv::Mat(), noise(CV_64FC1), cv::Mat(2, 2, CV_8UC(5))})
    CHECK(throws<cvocl::UsageError>([&] { cvocl::apply(unfit, result, "invert"); }));
  CHECK(throws<cvocl::UsageError>([&] { cvocl::apply(before, result, "expr:nonesuch"); }));
  CHECK(same(result, before));
}

void kernels() {
  const cv::Mat black = cv::Mat::zeros(19, 37, CV_8UC3), logo(4, 4, CV_8UC3, cv::Scalar(10, 20, 30));
  cv::Mat result;
  Chain blend("samples/kernels/blend.cl:other=logo:amount=1");
  blend.set_image("logo", logo);
  const Chain copy = blend;
  blend.set_image("logo", black);
  CHECK(copy.apply(black, result) == Backend::tuned && result.at<cv::Vec3b>(5, 5) == cv::Vec3b(10, 20, 30));

  Chain clock("expr:" + cvocl::escape("(float3)(frame, t, 1) / 255"));
  clock.apply(black, result);
  CHECK(result.at<cv::Vec3b>(0) == cv::Vec3b(1, 0, 0));
  clock.set_time(7, 42.0);
  clock.apply(black, result);
  CHECK(result.at<cv::Vec3b>(0) == cv::Vec3b(1, 42, 7));
}

void devices() {
  const std::vector<Device> all = Device::all();
  const Device device = Device::find();
  CHECK(all.at(device.index()).name() == device.name() && !device.platform().empty());
  CHECK(device.type() == "gpu" || device.type() == "cpu" || device.type() == "accelerator");
  CHECK(Device::find(std::to_string(device.index())).index() == device.index());
  CHECK(Device::find(device.name()).name() == device.name());

  const cv::Mat image = noise(CV_8UC3);
  cv::Mat result, other;
  CHECK(Chain("invert", device).apply(image, result) == Backend::tuned && same(result, ~image));
  CHECK(Chain("invert", Backend::tuned).apply(image, other) == Backend::tuned && same(other, ~image));
  CHECK(!cv::ocl::useOpenCL());

  device.bind();
  CHECK(cv::ocl::useOpenCL() && cv::ocl::Device::getDefault().name() == device.name());
  cv::UMat source, target;
  image.copyTo(source);
  CHECK(cvocl::apply(source, target, "invert") == Backend::tuned && same(target, ~image));
}

}  // namespace

int main() {
  cv::ocl::setUseOpenCL(false);
  for (const auto part : {free_functions, images, copies, errors, kernels, devices}) part();
  std::cout << failures << " failures\n";
  return failures == 0 ? 0 : 1;
}
