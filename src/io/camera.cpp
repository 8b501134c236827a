#include "io/camera.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "core/error.hpp"

namespace cvocl {
namespace {

struct KnownFormat {
  std::uint32_t code;
  const char* name;
  bool compressed = false;
};

/// The best first.
constexpr std::array<KnownFormat, 10> kCameraFormats{{{V4L2_PIX_FMT_YUYV, "yuyv422"},
                                                      {V4L2_PIX_FMT_UYVY, "uyvy422"},
                                                      {V4L2_PIX_FMT_YUV420, "yuv420p"},
                                                      {V4L2_PIX_FMT_NV12, "nv12"},
                                                      {V4L2_PIX_FMT_RGB24, "rgb24"},
                                                      {V4L2_PIX_FMT_BGR24, "bgr24"},
                                                      {V4L2_PIX_FMT_MJPEG, "mjpeg", true},
                                                      {V4L2_PIX_FMT_JPEG, "mjpeg", true},
                                                      {V4L2_PIX_FMT_GREY, "gray"},
                                                      {V4L2_PIX_FMT_Y16, "gray16le"}}};

std::optional<int> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data() + prefix.size(), text.end(), number);
  return error == std::errc() && end == text.end() && number >= 0 ? std::optional(number) : std::nullopt;
}

std::vector<cv::Size> sizes_of(int device, std::uint32_t code) {
  std::vector<cv::Size> sizes;
  for (v4l2_frmsizeenum entry{.pixel_format = code}; ioctl(device, VIDIOC_ENUM_FRAMESIZES, &entry) == 0;
       ++entry.index) {
    if (entry.type == V4L2_FRMSIZE_TYPE_DISCRETE) {
      sizes.emplace_back(entry.discrete.width, entry.discrete.height);
      continue;
    }
    const cv::Size least(entry.stepwise.min_width, entry.stepwise.min_height);
    const cv::Size most(entry.stepwise.max_width, entry.stepwise.max_height);
    for (const cv::Size size : {cv::Size(320, 240), {640, 480}, {1280, 720}, {1920, 1080}}) {
      if (size.width >= least.width && size.height >= least.height && size.width < most.width &&
          size.height <= most.height) {
        sizes.push_back(size);
      }
    }
    sizes.push_back(most);
  }
  // A capture card may have only the size of its signal.
  v4l2_format current{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
  if (sizes.empty() && ioctl(device, VIDIOC_G_FMT, &current) == 0 && current.fmt.pix.pixelformat == code) {
    sizes.emplace_back(current.fmt.pix.width, current.fmt.pix.height);
  }
  return sizes;
}

std::vector<double> rates_of(int device, std::uint32_t code, cv::Size size) {
  std::vector<double> rates;
  v4l2_frmivalenum entry{.pixel_format = code, .width = __u32(size.width), .height = __u32(size.height)};
  for (; ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &entry) == 0; ++entry.index) {
    const v4l2_fract& time = entry.type == V4L2_FRMIVAL_TYPE_DISCRETE ? entry.discrete : entry.stepwise.min;
    if (time.numerator > 0) rates.push_back(double(time.denominator) / time.numerator);
  }
  return rates.empty() ? std::vector{0.0} : rates;
}

std::vector<CameraMode> modes_of(int device) {
  std::vector<CameraMode> modes;
  for (const auto& [code, name, compressed] : kCameraFormats) {
    for (const cv::Size size : sizes_of(device, code)) {
      for (const double fps : rates_of(device, code, size)) modes.push_back({name, compressed, size, fps});
    }
  }
  return modes;
}

/// None for a node that gives no pictures, such as a webcam's second one.
std::optional<Camera> examine(int index) {
  Camera camera{index};
  const int device = open(camera.device().c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (device < 0) {
    if (errno == ENOENT) return std::nullopt;
    camera.problem = errno == EACCES || errno == EPERM
                         ? "permission denied; join its group (usually \"video\") and log in again"
                         : std::generic_category().message(errno);
    return camera;
  }
  v4l2_capability facts{};
  const bool captures =
      ioctl(device, VIDIOC_QUERYCAP, &facts) == 0 && (facts.device_caps & V4L2_CAP_VIDEO_CAPTURE) != 0;
  if (captures) {
    camera.name = reinterpret_cast<const char*>(facts.card);
    camera.modes = modes_of(device);
    // Asking for no buffers changes nothing, and is refused while another program holds them.
    v4l2_requestbuffers none{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
    if (ioctl(device, VIDIOC_REQBUFS, &none) != 0 && errno == EBUSY) {
      camera.problem = "it is busy; close the program that is using it";
    } else if (camera.modes.empty()) {
      camera.problem = "it offers no YUV, RGB, gray or MJPEG mode";
    }
  }
  close(device);
  return captures ? std::optional(camera) : std::nullopt;
}

}  // namespace

std::vector<Camera> list_cameras() {
  std::vector<Camera> cameras;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/dev", error)) {
    const std::optional<int> index = number_after("video", entry.path().filename().string());
    if (const auto camera = index ? examine(*index) : std::nullopt) cameras.push_back(*camera);
  }
  std::ranges::sort(cameras, {}, &Camera::index);
  return cameras;
}

Camera find_camera(const std::string& input) {
  const std::optional<int> index = number_after("cam:", input);
  if (!index) throw UsageError(fmt::format("\"{0}\" is not cam:N, as in cam:0; a file is ./{0}", input));
  const std::optional<Camera> camera = examine(*index);
  if (!camera) {
    std::vector<std::string> others;
    for (const Camera& other : list_cameras()) others.push_back(fmt::format("cam:{}", other.index));
    throw IoError(
        fmt::format("cannot open {}: there is no camera at /dev/video{}; {}", input, *index,
                    others.empty() ? "none is connected" : fmt::format("try {}", fmt::join(others, " or "))));
  }
  if (camera->problem.empty()) return *camera;
  throw IoError(fmt::format("cannot open {} ({}): {}", input, camera->device(), camera->problem));
}

CameraMode choose_mode(const Camera& camera, std::optional<cv::Size> size, std::optional<double> fps) {
  // 29.97 counts as 30.
  const double wanted = fps.value_or(30) * 0.99;
  const auto reached = [&](const CameraMode& mode) {
    return mode.fps == 0 ? wanted : std::min(mode.fps, wanted);
  };
  std::vector<CameraMode> modes = camera.modes;
  std::erase_if(modes, [&](const CameraMode& mode) {
    return (size && mode.size != *size) || (fps && reached(mode) < wanted);
  });
  if (modes.empty()) {
    throw UsageError(fmt::format("cam:{} has no mode{}{}; it offers\n  {}", camera.index,
                                 size ? fmt::format(" of {}x{}", size->width, size->height) : "",
                                 fps ? fmt::format(" at {:g} fps", *fps) : "",
                                 fmt::join(describe_modes(camera), "\n  ")));
  }
  return std::ranges::max(modes, {}, [&](const CameraMode& mode) {
    const int area = mode.size.area();
    return std::tuple(reached(mode), !mode.format.starts_with("gray"), area <= 1280 * 720 ? area : -area,
                      -mode.fps, !mode.compressed);
  });
}

std::vector<std::string> describe_modes(const Camera& camera) {
  std::vector<CameraMode> modes = camera.modes;
  std::ranges::stable_sort(
      modes, {}, [](const CameraMode& mode) { return std::pair(mode.size.width, mode.size.height); });
  std::vector<std::string> lines;
  for (auto mode = modes.begin(); mode != modes.end();) {
    const cv::Size size = mode->size;
    // Formats with the same rates share an entry.
    std::vector<std::pair<std::string, std::string>> entries;
    while (mode != modes.end() && mode->size == size) {
      const std::string format = mode->format;
      std::vector<double> rates;
      for (; mode != modes.end() && mode->size == size && mode->format == format; ++mode) {
        rates.push_back(mode->fps);
      }
      const std::string text = rates.front() == 0 ? "" : fmt::format(" at {:.4g} fps", fmt::join(rates, "/"));
      if (!entries.empty() && entries.back().second == text) {
        entries.back().first += ", " + format;
      } else {
        entries.emplace_back(format, text);
      }
    }
    std::string line = fmt::format("{:<11}", fmt::format("{}x{}", size.width, size.height));
    for (const auto& entry : entries)
      line += (&entry == &entries.front() ? "" : "; ") + entry.first + entry.second;
    lines.push_back(line);
  }
  return lines;
}

}  // namespace cvocl
