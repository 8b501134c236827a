#include <fmt/format.h>

#include <climits>

#include "filters/user/stages.hpp"
#include "ocl/device.hpp"
#include "ocl/image.hpp"
#include "ocl/launch.hpp"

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

Enqueue opencv_launch(const RawCall& call, ocl::Device& device, const PassBuffers& buffers) {
  const std::size_t bytes = buffers.destination_pitch * call.shape.height;
  if (bytes > INT_MAX) {
    throw DeviceError(fmt::format("{} addresses pixels with an int, which ends at 2 GiB; use a smaller image",
                                  call.entry.function.name));
  }
  ocl::Launch launch(device.program(call.source), call.entry.function.name.c_str(), call.shape.size());
  for (const std::string& role : call.entry.roles) {
    if (role == "src" || role == "dst") {
      launch.add(role == "src" ? buffers.source : buffers.destination);
    } else if (role.ends_with("step")) {
      launch.add(static_cast<cl_int>(role == "src_step" ? buffers.source_pitch : buffers.destination_pitch));
    } else {
      launch.add(role.ends_with("rows") ? call.shape.height : role.ends_with("cols") ? call.shape.width : 0);
    }
  }
  for (const auto& value : call.values) add_number(launch, std::get<Argument>(value));
  return [launch, bytes, destination = static_cast<cl_mem>(buffers.destination)](Moment) {
    // Pixels that the kernel skips are black, and not what the buffer last held.
    const cl_uint zero = 0;
    ocl::check(clEnqueueFillBuffer(ocl::current_queue(), destination, &zero, sizeof zero, 0, bytes, 0,
                                   nullptr, nullptr),
               "clear an image");
    launch.enqueue();
  };
}

cv::Mat as_rgba(const cv::Mat& picture) {
  std::vector<cv::Mat> planes;
  cv::split(picture, planes);
  const Shape shape = Shape::of(picture);
  const cv::Mat alpha =
      shape.has_alpha() ? planes.back() : cv::Mat(shape.size(), shape.cv_depth(), shape.white());
  planes.resize(shape.colour_channels());
  planes.resize(3, cv::Mat(planes.front()));
  planes.push_back(alpha);
  cv::Mat rgba;
  cv::merge(planes, rgba);
  return rgba;
}

Enqueue ffmpeg_launch(const RawCall& call, ocl::Device& device, const PassBuffers& buffers) {
  const Shape& shape = call.shape;
  std::vector images{ocl::Image(device.info(), shape), ocl::Image(device.info(), shape)};
  cl_mem source = images[0].handle();
  cl_mem destination = images[1].handle();

  ocl::Launch launch(device.program(call.source), call.entry.function.name.c_str(), shape.size());
  launch.add(destination);
  launch.add(cl_uint{0});
  if (call.entry.roles.back() == "src") launch.add(source);
  for (const auto& value : call.values) {
    if (const auto* picture = std::get_if<cv::Mat>(&value)) {
      launch.add(images.emplace_back(device.info(), as_rgba(*picture)).handle());
    } else {
      add_number(launch, std::get<Argument>(value));
    }
  }

  const cv::ocl::Program converters = device.program(
      fmt::format("#define CHANNELS {}\n#define BYTES {}\n{}{}", shape.channels, shape.sample_bytes(),
                  kernel_file("user/image.cl").text, kernel_file("user/image2d.cl").text));
  constexpr int kSide = 8;
  const cv::Size grid(cv::alignSize(shape.width, kSide), cv::alignSize(shape.height, kSide));
  ocl::Launch before(converters, "to_image", grid, {kSide, kSide});
  before.add(buffers.source);
  before.add(static_cast<cl_uint>(buffers.source_pitch));
  before.add(source);
  before.add(destination);
  ocl::Launch after(converters, "from_image", grid, {kSide, kSide});
  after.add(destination);
  after.add(buffers.destination);
  after.add(static_cast<cl_uint>(buffers.destination_pitch));
  return [before, launch, after, images](Moment moment) mutable {
    launch.set(1, static_cast<cl_uint>(moment.frame));
    for (const ocl::Launch* next : {&before, &launch, &after}) next->enqueue();
  };
}

}  // namespace

Stage raw_stage(const Kernel& kernel, const Values& values, const Shape& input) {
  const bool opencv = kernel.entry.convention == Entry::Convention::opencv;
  const RawCall call{fmt::format("#define CVOCL_CHANNELS {}\n#define CVOCL_BYTES {}\n{}", input.channels,
                                 input.sample_bytes(), kernel.text.text),
                     kernel.entry, values, input};
  const KernelStep step{.name = kernel.name,
                        .sources = {{"generated", call.source}},
                        .output = input,
                        .own_launch = std::bind_front(opencv ? opencv_launch : ffmpeg_launch, call)};
  Stage stage{.output = input,
              .halo = kernel.annotations.radius,
              .tolerance = Tolerance::one_level(),
              .steps = {KeepStep{}, step, KeepStep{}}};
  // Each kernel gets the order that it was written for.
  if (input.has_colour() && input.order != (opencv ? ChannelOrder::bgr : ChannelOrder::rgb)) {
    const PointStep swap{"swap", kernel_file("user/swap.cl"), input};
    stage.steps.insert(stage.steps.begin(), swap);
    stage.steps.emplace_back(swap);
  }
  return stage;
}

}  // namespace cvocl::user
