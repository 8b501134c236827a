#include "io/camera.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "core/error.hpp"
#include "io/v4l2.hpp"

namespace cvocl {
namespace {

struct KnownFormat {
  std::uint32_t code;
  const char* name;
  bool compressed = false;
};

/// The best first.
constexpr std::array<KnownFormat, 14> kCameraFormats{{{V4L2_PIX_FMT_YUYV, "yuyv422"},
                                                      {V4L2_PIX_FMT_UYVY, "uyvy422"},
                                                      {V4L2_PIX_FMT_YUV420, "yuv420p"},
                                                      {V4L2_PIX_FMT_YUV420M, "yuv420p"},
                                                      {V4L2_PIX_FMT_NV12, "nv12"},
                                                      {V4L2_PIX_FMT_NV12M, "nv12"},
                                                      {V4L2_PIX_FMT_NV21, "nv21"},
                                                      {V4L2_PIX_FMT_NV21M, "nv21"},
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

std::vector<cv::Size> sizes_of(const V4l2Device& device, std::uint32_t code) {
  std::vector<cv::Size> sizes;
  for (v4l2_frmsizeenum entry{.pixel_format = code}; device.ask(VIDIOC_ENUM_FRAMESIZES, entry);
       ++entry.index) {
    if (entry.type == V4L2_FRMSIZE_TYPE_DISCRETE) {
      sizes.emplace_back(entry.discrete.width, entry.discrete.height);
      continue;
    }
    const cv::Size least(entry.stepwise.min_width, entry.stepwise.min_height);
    const cv::Size most(entry.stepwise.max_width, entry.stepwise.max_height);
    for (const cv::Size& size : {cv::Size(320, 240), {640, 480}, {1280, 720}, {1920, 1080}}) {
      if (size.width >= least.width && size.height >= least.height && size.width < most.width &&
          size.height <= most.height) {
        sizes.push_back(size);
      }
    }
    sizes.push_back(most);
  }
  // A capture card may have only the size of its signal.
  const std::optional<V4l2Format> current =
      sizes.empty() ? device.format(device.capture_type()) : std::nullopt;
  if (current && current->code == code) sizes.push_back(current->size);
  return sizes;
}

std::vector<double> rates_of(const V4l2Device& device, std::uint32_t code, cv::Size size) {
  std::vector<double> rates;
  v4l2_frmivalenum entry{.pixel_format = code, .width = __u32(size.width), .height = __u32(size.height)};
  for (; device.ask(VIDIOC_ENUM_FRAMEINTERVALS, entry); ++entry.index) {
    const v4l2_fract& time = entry.type == V4L2_FRMIVAL_TYPE_DISCRETE ? entry.discrete : entry.stepwise.min;
    if (time.numerator > 0) rates.push_back(double(time.denominator) / time.numerator);
  }
  return rates.empty() ? std::vector{0.0} : rates;
}

/// Some drivers list sizes for any format that they are asked about.
bool offers(const V4l2Device& device, std::uint32_t code) {
  for (v4l2_fmtdesc entry{.type = device.capture_type()}; device.ask(VIDIOC_ENUM_FMT, entry); ++entry.index) {
    if (entry.pixelformat == code) return true;
  }
  return false;
}

std::vector<CameraMode> modes_of(const V4l2Device& device) {
  std::vector<CameraMode> modes;
  for (const auto& [code, name, compressed] : kCameraFormats) {
    // Whether the planes lie apart is nothing that a user chooses.
    if (!modes.empty() && modes.back().format == name) continue;
    if (!offers(device, code)) continue;
    for (const cv::Size& size : sizes_of(device, code)) {
      for (const double fps : rates_of(device, code, size))
        modes.push_back({name, compressed, size, fps, code});
    }
  }
  return modes;
}

/// Asking for no buffers changes nothing, and is refused while another program holds them.
bool is_busy(const V4l2Device& device, std::uint32_t type) {
  v4l2_requestbuffers none{.type = type, .memory = V4L2_MEMORY_MMAP};
  return !device.ask(VIDIOC_REQBUFS, none) && errno == EBUSY;
}

enum class Use { capture, output, either };

/// None for a node that has no pictures, such as a webcam's second one. Its problem is with that use.
std::optional<Camera> examine(int index, Use use) {
  Camera camera{index};
  const V4l2Device device(camera.device());
  if (!device.is_open()) {
    if (errno == ENOENT) return std::nullopt;
    camera.problem = errno == EACCES || errno == EPERM
                         ? "permission denied; join its group (usually \"video\") and log in again"
                         : std::generic_category().message(errno);
    return camera;
  }
  camera.name = device.name();
  camera.captures = device.captures();
  // While it is fed, v4l2loopback may pass for a plain camera.
  camera.is_output = device.outputs() || device.is_loopback();
  if (!camera.captures && !camera.is_output) return std::nullopt;
  if (camera.captures) camera.modes = modes_of(device);
  if (use == Use::either) use = device.outputs() || !camera.captures ? Use::output : Use::capture;
  if (use == Use::capture) {
    if (!camera.captures) {
      camera.problem = device.is_loopback()
                           ? "it is a virtual camera that nothing feeds; start that program first"
                           : "it takes frames and gives none, so it goes after -o";
    } else if (is_busy(device, device.capture_type())) {
      camera.problem = "it is busy; close the program that is using it";
    } else if (camera.modes.empty()) {
      camera.problem = "it offers no YUV, RGB, gray or MJPEG mode";
    }
  } else if (!camera.is_output) {
    camera.problem = "it only captures";
  } else if (!device.outputs()) {
    camera.problem = "it is busy; close the program that is feeding it, or else load v4l2loopback anew";
  } else if (!device.is_loopback() && is_busy(device, device.output_type())) {
    camera.problem = "it is busy; close the program that is feeding it";
  }
  return camera;
}

int index_of_camera(const std::string& name) {
  const std::optional<int> index = number_after("cam:", name);
  if (!index) throw UsageError(fmt::format("\"{0}\" is not cam:N, as in cam:0; a file is ./{0}", name));
  return *index;
}

/// "try cam:0 or cam:2", or else `otherwise`.
std::string other_cameras(bool Camera::*kind, const std::string& otherwise) {
  std::vector<std::string> names;
  for (const Camera& camera : list_cameras()) {
    if (camera.*kind) names.push_back(fmt::format("cam:{}", camera.index));
  }
  return names.empty() ? otherwise : fmt::format("try {}", fmt::join(names, " or "));
}

}  // namespace

std::vector<Camera> list_cameras() {
  std::vector<Camera> cameras;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/dev", error)) {
    const std::optional<int> index = number_after("video", entry.path().filename().string());
    if (const auto camera = index ? examine(*index, Use::either) : std::nullopt) cameras.push_back(*camera);
  }
  std::ranges::sort(cameras, {}, &Camera::index);
  return cameras;
}

Camera find_camera(const std::string& input) {
  const int index = index_of_camera(input);
  const std::optional<Camera> camera = examine(index, Use::capture);
  if (!camera) {
    throw IoError(fmt::format("cannot open {}: there is no camera at /dev/video{}; {}", input, index,
                              other_cameras(&Camera::captures, "none is connected")));
  }
  if (camera->problem.empty()) return *camera;
  throw IoError(fmt::format("cannot open {} ({}): {}", input, camera->device(), camera->problem));
}

Camera find_camera_output(const std::string& output) {
  const int index = index_of_camera(output);
  const auto way_out = [](int free_index) {
    return other_cameras(&Camera::is_output,
                         fmt::format("make a virtual camera with `sudo modprobe v4l2loopback video_nr={0} "
                                     "exclusive_caps=1`, and write -o cam:{0}",
                                     free_index));
  };
  constexpr int kUsuallyFree = 10;
  const std::optional<Camera> camera = examine(index, Use::output);
  if (!camera) {
    const bool is_taken = access(Camera{index}.device().c_str(), F_OK) == 0;
    throw IoError(fmt::format("cannot write to {}: there is no video output at /dev/video{}; {}", output,
                              index, way_out(is_taken ? kUsuallyFree : index)));
  }
  if (camera->problem.empty()) return *camera;
  const bool is_plain_camera = !camera->is_output && !camera->name.empty();
  throw IoError(fmt::format("cannot write to {} ({}): {}{}", output, camera->device(), camera->problem,
                            is_plain_camera ? "; " + way_out(kUsuallyFree) : ""));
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
