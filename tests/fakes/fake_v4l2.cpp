// Stands in for V4L2 drivers when it is preloaded. /dev/videoN is then the file videoN in the folder
// FAKE_V4L2, with a line "KEY NUMBER..." for each thing that the device reports. It captures the bytes of
// videoN.frame again and again, and adds what is written to videoN.out and the formats that are set to
// videoN.log.

#include <dirent.h>
#include <dlfcn.h>
#include <linux/fcntl.h>
#include <linux/videodev2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

/// The room of each piece of a buffer.
constexpr unsigned kPieceBytes = 1 << 16;
constexpr unsigned kPiecesPerBuffer = 3;

struct Device {
  explicit Device(std::string file) : path(std::move(file)) {
    std::ifstream lines(path);
    for (std::string line, key; std::getline(lines, line);) {
      std::istringstream words(line);
      words >> key;
      facts[key].assign(std::istream_iterator<unsigned>(words), {});
    }
  }

  unsigned operator[](const std::string& key) { return facts[key].empty() ? 0 : facts[key].front(); }
  bool is_multiplanar() {
    return ((*this)["caps"] & (V4L2_CAP_VIDEO_CAPTURE_MPLANE | V4L2_CAP_VIDEO_OUTPUT_MPLANE)) != 0;
  }
  bool has_type(unsigned type) { return V4L2_TYPE_IS_MULTIPLANAR(type) == is_multiplanar(); }

  std::string path;
  std::map<std::string, std::vector<unsigned>> facts;
  std::deque<unsigned> queued;
  unsigned frames = 0;
  Clock::time_point due;
};

std::mutex mutex;
std::map<int, Device> devices;

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string folder() {
  const char* given = std::getenv("FAKE_V4L2");
  return given != nullptr ? given : "";
}

/// An output with no format of its own takes any.
int set_format(Device& device, v4l2_format& format) {
  if (!device.has_type(format.type)) return EINVAL;
  const auto fill = [&](auto& pixels) {
    if (device["format"] != 0) {
      pixels.pixelformat = device["format"];
      pixels.width = device["width"];
      pixels.height = device["height"];
    }
    pixels.ycbcr_enc = device["encoding"];
    pixels.quantization = device["range"];
    std::ofstream(device.path + ".log", std::ios::app)
        << pixels.pixelformat << ' ' << pixels.width << ' ' << pixels.height << '\n';
  };
  device.is_multiplanar() ? fill(format.fmt.pix_mp) : fill(format.fmt.pix);
  if (!device.is_multiplanar()) format.fmt.pix.bytesperline = device["strides"];
  for (const unsigned stride : device.is_multiplanar() ? device.facts["strides"] : std::vector<unsigned>())
    format.fmt.pix_mp.plane_fmt[format.fmt.pix_mp.num_planes++].bytesperline = stride;
  return 0;
}

/// With `filling`, the frame goes into it too.
int describe(Device& device, v4l2_buffer& buffer, int filling = -1) {
  if (!device.has_type(buffer.type)) return EINVAL;
  std::ifstream frame(device.path + ".frame");
  unsigned piece = 0;
  for (const unsigned size : device.facts["sizes"]) {
    const unsigned offset = (buffer.index * kPiecesPerBuffer + piece) * kPieceBytes;
    std::string bytes(size, '\0');
    frame.read(bytes.data(), size);
    if (filling >= 0 && pwrite(filling, bytes.data(), size, offset + device["offset"]) < 0) return errno;
    if (device.is_multiplanar()) {
      buffer.m.planes[piece++] = {size + device["offset"], kPieceBytes, {offset}, device["offset"]};
    } else {
      buffer.bytesused = size;
      buffer.length = kPieceBytes;
      buffer.m.offset = offset;
    }
  }
  return 0;
}

int enqueue(Device& device, const v4l2_buffer& buffer, int descriptor) {
  device.queued.push_back(buffer.index);
  if (!V4L2_TYPE_IS_OUTPUT(buffer.type)) return 0;
  std::string bytes(device["sizes"], '\0');
  if ((device.is_multiplanar() ? buffer.m.planes->bytesused : buffer.bytesused) < bytes.size()) return EINVAL;
  if (pread(descriptor, bytes.data(), bytes.size(), buffer.index * kPiecesPerBuffer * kPieceBytes) < 0)
    return errno;
  std::ofstream(device.path + ".out", std::ios::app) << bytes;
  return 0;
}

int dequeue(Device& device, v4l2_buffer& buffer, int descriptor) {
  if (device["unplugged_after"] != 0 && device.frames == device["unplugged_after"]) return ENODEV;
  const Clock::time_point now = Clock::now();
  if (device.queued.empty() || now < device.due) return EAGAIN;
  device.due = now + std::chrono::milliseconds(33);
  buffer.index = device.queued.front();
  device.queued.pop_front();
  buffer.sequence = device.frames++;
  const auto taken = std::chrono::duration_cast<std::chrono::microseconds>(now.time_since_epoch()).count() -
                     1000L * device["age_ms"];
  buffer.timestamp = {taken / 1000000, taken % 1000000};
  return describe(device, buffer, descriptor);
}

/// Returns an errno, or 0.
int answer(Device& device, int descriptor, unsigned long request, void* argument) {
  switch (request) {
    case VIDIOC_QUERYCAP:
      *static_cast<v4l2_capability*>(argument) =
          device["loopback"] != 0
              ? v4l2_capability{.driver = "v4l2 loopback", .card = "Virtual", .device_caps = device["caps"]}
              : v4l2_capability{.driver = "fake", .card = "Fake", .device_caps = device["caps"]};
      return 0;
    case VIDIOC_ENUM_FMT: {
      auto& entry = *static_cast<v4l2_fmtdesc*>(argument);
      entry.pixelformat = device["format"];
      return entry.index == 0 && device.has_type(entry.type) ? 0 : EINVAL;
    }
    case VIDIOC_ENUM_FRAMESIZES: {
      auto& entry = *static_cast<v4l2_frmsizeenum*>(argument);
      entry.type = V4L2_FRMSIZE_TYPE_DISCRETE;
      entry.discrete = {device["width"], device["height"]};
      return entry.index == 0 ? 0 : EINVAL;
    }
    case VIDIOC_S_FMT:
      return set_format(device, *static_cast<v4l2_format*>(argument));
    case VIDIOC_REQBUFS:
      if (device["busy"] != 0) return EBUSY;
      return device["loopback"] != 0 ||
                     ftruncate(descriptor, static_cast<v4l2_requestbuffers*>(argument)->count *
                                               kPiecesPerBuffer * kPieceBytes) == 0
                 ? 0
                 : errno;
    case VIDIOC_QUERYBUF:
      return describe(device, *static_cast<v4l2_buffer*>(argument));
    case VIDIOC_QBUF:
      return enqueue(device, *static_cast<v4l2_buffer*>(argument), descriptor);
    case VIDIOC_DQBUF:
      return dequeue(device, *static_cast<v4l2_buffer*>(argument), descriptor);
    case VIDIOC_STREAMON:
      return 0;
    default:
      return ENOTTY;
  }
}

int open_file(int parent, std::string path, int flags, va_list rest) {
  const auto open_really = real<int(int, const char*, int, ...)>("openat");
  const int mode = (flags & (O_CREAT | __O_TMPFILE)) != 0 ? va_arg(rest, int) : 0;
  if (!path.starts_with("/dev/video"))
    return open_really(parent, (path == "/dev" ? folder() : path).c_str(), flags, mode);
  path.replace(0, 4, folder());
  if (access(path.c_str(), F_OK) != 0) return -1;
  Device device(path);
  // Writing, locking and mapping are then the system's.
  const int descriptor =
      device["loopback"] != 0
          ? open_really(parent, (path + ".out").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
          : memfd_create("buffers", MFD_CLOEXEC);
  const std::scoped_lock lock(mutex);
  devices.insert_or_assign(descriptor, std::move(device));
  return descriptor;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int descriptor = open_file(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return descriptor;
}

int openat(int parent, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int descriptor = open_file(parent, path, flags, rest);
  va_end(rest);
  return descriptor;
}

// What a fortified library calls in its place.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __openat_2(int parent, const char* path, int flags) {
  return openat(parent, path, flags, 0);
}

DIR* opendir(const char* path) {
  return real<DIR*(const char*)>("opendir")(std::string(path) == "/dev" ? folder().c_str() : path);
}

int ioctl(int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (_IOC_TYPE(request) != 'V')
    return real<int(int, unsigned long, ...)>("ioctl")(descriptor, request, argument);
  std::unique_lock lock(mutex);
  const int error = answer(devices.at(descriptor), descriptor, request, argument);
  lock.unlock();
  // poll() does not wait for a file.
  if (error == EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(3));
  errno = error;
  return error == 0 ? 0 : -1;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
