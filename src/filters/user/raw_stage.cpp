#include <fmt/format.h>

#include <climits>

#include "filters/compose.hpp"
#include "filters/user/stages.hpp"
#include "ocl/device.hpp"
#include "ocl/image.hpp"
#include "ocl/launch.hpp"
#include "ocl/memory.hpp"
#include "ocl/rows.hpp"

namespace cvocl::user {
namespace {

/// A raw kernel with its values, on no device yet.
struct RawCall {
  std::string source;
  Entry entry;
  Values values;
  Shape shape;
};

void add_number(ocl::Launch& launch, const Argument& argument) {
  const auto& bytes = std::get<Argument::Bytes>(argument.value);
  launch.add_bytes(bytes.data(), bytes.size());
}

Enqueue opencv_launch(const RawCall& call, ocl::Device& device, const PassImages& buffers) {
  const std::size_t bytes = buffers.destination.pitch * call.shape.height;
  if (bytes > INT_MAX) {
    throw DeviceError(fmt::format("{} addresses pixels with an int, which ends at 2 GiB; use a smaller image",
                                  call.entry.function.name));
  }
  ocl::Launch launch(device.program(call.source), call.entry.function.name.c_str(), call.shape.size());
  for (const std::string& role : call.entry.roles) {
    if (role == "src" || role == "dst") {
      launch.add(role == "src" ? buffers.source.buffer : buffers.destination.buffer);
    } else if (role.ends_with("step")) {
      launch.add(static_cast<cl_int>(role == "src_step" ? buffers.source.pitch : buffers.destination.pitch));
    } else {
      launch.add(role.ends_with("rows") ? call.shape.height : role.ends_with("cols") ? call.shape.width : 0);
    }
  }
  for (const auto& value : call.values) add_number(launch, std::get<Argument>(value));
  return [launch, bytes, destination = static_cast<cl_mem>(buffers.destination.buffer)](FrameTime) {
    // Pixels that the kernel skips are black, and not what the buffer last held.
    ocl::clear(destination, bytes);
    launch.enqueue();
  };
}

/// Between padded RGBA rows and an image2d_t, by the driver's copies. On PoCL, kernels that did the same took
/// twice as long as the user's own.
class ImageCopies {
 public:
  explicit ImageCopies(const Shape& shape)
      : pixels_{std::size_t(shape.width), std::size_t(shape.height), 1},
        bytes_{pixels_[0] * 4 * shape.sample_bytes(), pixels_[1], 1},
        unpadded_(ocl::allocate(bytes_[0] * bytes_[1])) {}

  void to_image(void* rows, std::size_t pitch, cl_mem image) const {
    if (pitch != bytes_[0]) copy_rows(rows, pitch, ocl::buffer_of(unpadded_), bytes_[0]);
    fill(image, unpadded(rows, pitch));
  }

  /// A launch that brings `rows` of `shape` into the form that fill_from_converted() takes.
  [[nodiscard]] ocl::Launch conversion(ocl::Device& device, const Shape& shape,
                                       const DeviceRows& rows) const {
    const std::string options =
        fmt::format("-DSample={} -DCHANNELS={} -DWHITE={} -DBGR={:d}",
                    std::array{"uchar", "ushort", "float"}.at(static_cast<std::size_t>(shape.depth)),
                    shape.channels, shape.white(), shape.order == ChannelOrder::bgr);
    ocl::Launch launch(device.program(kernel_file("user/to_rgba.cl").text, options), "to_rgba", shape.size());
    launch.add(rows.buffer);
    launch.add(static_cast<cl_uint>(rows.pitch));
    launch.add(ocl::buffer_of(unpadded_));
    launch.add(shape.width);
    return launch;
  }

  void fill_from_converted(cl_mem image) const { fill(image, ocl::buffer_of(unpadded_)); }

  /// PoCL fills a buffer and copies it faster than it fills an image.
  void clear(cl_mem image) const {
    ocl::clear(ocl::buffer_of(unpadded_), bytes_[0] * bytes_[1]);
    fill(image, ocl::buffer_of(unpadded_));
  }

  void from_image(cl_mem image, void* rows, std::size_t pitch) const {
    ocl::check(clEnqueueCopyImageToBuffer(ocl::current_queue(), image, unpadded(rows, pitch), kOrigin.data(),
                                          pixels_.data(), 0, 0, nullptr, nullptr),
               "copy an image2d_t");
    if (pitch != bytes_[0]) copy_rows(ocl::buffer_of(unpadded_), bytes_[0], rows, pitch);
  }

 private:
  using Triple = std::array<std::size_t, 3>;
  static constexpr Triple kOrigin{};

  [[nodiscard]] cl_mem unpadded(void* rows, std::size_t pitch) const {
    return pitch == bytes_[0] ? static_cast<cl_mem>(rows) : ocl::buffer_of(unpadded_);
  }

  void fill(cl_mem image, cl_mem from) const {
    ocl::check(clEnqueueCopyBufferToImage(ocl::current_queue(), from, image, 0, kOrigin.data(),
                                          pixels_.data(), 0, nullptr, nullptr),
               "fill an image2d_t");
  }

  void copy_rows(void* from, std::size_t from_pitch, void* to, std::size_t to_pitch) const {
    ocl::copy_rows({static_cast<cl_mem>(from), from_pitch}, {static_cast<cl_mem>(to), to_pitch}, bytes_[0],
                   static_cast<int>(bytes_[1]));
  }

  Triple pixels_;
  Triple bytes_;
  cv::UMat unpadded_;
};

Enqueue ffmpeg_launch(const RawCall& call, ocl::Device& device, const PassImages& buffers) {
  const Shape& shape = call.shape;
  std::vector images{ocl::Image(device.info(), shape), ocl::Image(device.info(), shape)};
  cl_mem source = images[0].handle();
  cl_mem destination = images[1].handle();

  ocl::Launch launch(device.program(call.source), call.entry.function.name.c_str(), shape.size());
  launch.add(destination);
  launch.add(cl_uint{0});
  if (call.entry.roles.back() == "src") launch.add(source);
  std::vector<std::function<void()>> picture_fills;
  for (const auto& value : call.values) {
    if (const auto* picture = std::get_if<Picture>(&value)) {
      cl_mem image = images.emplace_back(device.info(), picture->shape).handle();
      launch.add(image);
      const ImageCopies copies(picture->shape);
      const DeviceRows& rows = buffers.further.at(picture_fills.size());
      picture_fills.emplace_back([copies, image, convert = copies.conversion(device, picture->shape, rows)] {
        convert.enqueue();
        copies.fill_from_converted(image);
      });
    } else {
      add_number(launch, std::get<Argument>(value));
    }
  }

  const ImageCopies copies(shape);
  return [launch, images, copies, picture_fills, buffers, source, destination](FrameTime time) mutable {
    copies.to_image(buffers.source.buffer, buffers.source.pitch, source);
    for (const auto& fill : picture_fills) fill();
    // Pixels that the kernel skips are black.
    copies.clear(destination);
    launch.set(1, static_cast<cl_uint>(time.frame));
    launch.enqueue();
    copies.from_image(destination, buffers.destination.buffer, buffers.destination.pitch);
  };
}

/// The further pictures, and as scratch memory the room that their image2d_t and its copy take, so that it
/// counts against the limit.
std::vector<Argument> picture_arguments(const Values& values) {
  std::vector<Argument> arguments;
  for (const auto& value : values) {
    const auto* picture = std::get_if<Picture>(&value);
    if (picture == nullptr) continue;
    arguments.push_back(Argument::rows(picture->name, picture->name));
    for (int copy = 0; copy < 2; ++copy) {
      arguments.push_back({.value = Argument::Scratch{static_cast<int>(arguments.size()),
                                                      picture->shape.with_channels(4).bytes()}});
    }
  }
  return arguments;
}

}  // namespace

Stage raw_stage(const Kernel& kernel, const Values& values, const Shape& input) {
  const bool opencv = kernel.entry.convention == Entry::Convention::opencv;
  const RawCall call{fmt::format("#define CVOCL_CHANNELS {}\n#define CVOCL_BYTES {}\n{}", input.channels,
                                 input.sample_bytes(), kernel.text.text),
                     kernel.entry, values, input};
  const Shape seen = opencv ? input : input.with_channels(4);
  const KernelStep step{.name = kernel.name,
                        .sources = {{"generated", call.source}},
                        .output = seen,
                        .arguments = picture_arguments(values),
                        .own_launch = std::bind_front(opencv ? opencv_launch : ffmpeg_launch, call)};
  Stage stage{.output = input,
              .footprint = {kernel.annotations.radius},
              .tolerance = Tolerance::one_level(),
              .steps = {StoreStep{}, step, StoreStep{}},
              .operands = OperandAccess::anywhere};
  if (seen != input) {
    stage.steps.insert(stage.steps.begin(), point_step("colour/copy.cl", seen));
    stage.steps.emplace_back(point_step("colour/copy.cl", input));
  }
  // Each kernel gets the order that it was written for.
  if (input.has_colour() && input.order == (opencv ? ChannelOrder::rgb : ChannelOrder::bgr)) {
    const PointStep swap{"swap", kernel_file("user/swap.cl"), input};
    stage.steps.insert(stage.steps.begin(), swap);
    stage.steps.emplace_back(swap);
  }
  return stage;
}

}  // namespace cvocl::user
