#include "filters/user/raw_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "ocl/device.hpp"
#include "ocl/image.hpp"
#include "ocl/launch.hpp"
#include "ocl/memory.hpp"
#include "ocl/rows.hpp"

namespace cvocl::user {
namespace {

/// Rows in a buffer, and what they hold.
struct Plane {
  ocl::Rows rows;
  Shape shape;
  double white;
  /// Whether its channels follow each other as whole pictures.
  bool is_planar = false;
};

Plane plane_of(const DeviceRows& rows, const Shape& shape) {
  return {{static_cast<cl_mem>(rows.buffer), rows.pitch}, shape, shape.white()};
}

bool swaps(const Plane& from, const Plane& to) {
  return from.shape.has_colour() &&
         (from.shape.order == ChannelOrder::bgr) != (to.shape.order == ChannelOrder::bgr);
}

/// Whether the bytes of `from` can stand for those of `to`.
bool is_same_form(const Plane& from, const Plane& to) {
  return from.shape.cv_type() == to.shape.cv_type() && from.white == to.white &&
         from.is_planar == to.is_planar && !swaps(from, to) && from.shape.width >= to.shape.width &&
         from.shape.height >= to.shape.height;
}

template <class Work>
auto advising(const char* remedy, const Work& work) try {
  return work();
} catch (const ocl::Misfit& misfit) {
  throw DeviceError(fmt::format("{}; {}", misfit.what(), remedy));
}

/// The work before and after the kernel's own, and all that must live as long as that.
class RawLaunch {
 public:
  RawLaunch(const RawCall& call, ocl::Device& device, const PassImages& images)
      : launch_(launch_of(call, device)) {
    const auto is_local = [](const RawCall::Value& value) {
      return std::holds_alternative<RawCall::Local>(value);
    };
    cl_ulong local_bytes = launch_.limits().local_bytes;
    // Some drivers keep a little for themselves.
    const std::size_t local_share = (device.info().local_memory - local_bytes) * 3 / 4 /
                                    std::max<std::size_t>(1, std::ranges::count_if(call.values, is_local));
    for (const RawCall::Value& value : call.values) {
      if (const auto* bytes = std::get_if<Argument::Bytes>(&value)) {
        launch_.add_bytes(bytes->data(), bytes->size());
      } else if (const auto* role = std::get_if<Role>(&value)) {
        add_own(*role, call, images);
      } else if (const auto* memory = std::get_if<RawCall::Memory>(&value)) {
        launch_.add(images.further.at(memory->index).buffer);
      } else if (const auto* local = std::get_if<RawCall::Local>(&value)) {
        const std::size_t room =
            local->is_given ? local->bytes : std::min(local->bytes, local_share / 128 * 128);
        launch_.add_bytes(nullptr, room);
        local_bytes += room;
      } else if (const auto* sampling = std::get_if<Sampling>(&value)) {
        add_sampler(*sampling);
      } else {
        add_repacked(std::get<Repacked>(value), call.output, device, images);
      }
    }
    ocl::KernelLimits limits = launch_.limits();
    // PoCL 6 leaves the arguments out of its count.
    limits.local_bytes = std::max(limits.local_bytes, local_bytes);
    advising("give its local arguments fewer elements", [&] { limits.require(call.account.kernel, {}); });
    if (call.passes_through) {
      after_.push_back(
          repacking(device, plane_of(images.source, call.output), plane_of(images.destination, call.output)));
    }
  }

  void operator()(FrameTime time) {
    for (const auto& work : before_) work();
    if (frame_index_) launch_.set(*frame_index_, static_cast<cl_uint>(time.frame));
    launch_.enqueue();
    for (const auto& work : after_) work();
  }

 private:
  using Work = std::function<void()>;
  using Triple = std::array<std::size_t, 3>;
  static constexpr Triple kOrigin{};

  static ocl::Launch launch_of(const RawCall& call, ocl::Device& device) {
    const char* name = call.account.kernel.c_str();
    const ocl::Program program = device.program(call.source);
    ocl::Launch launch = advising("change the kernel, or try another device", [&] {
      return call.range ? ocl::Launch(program, name, call.range->items, call.range->group)
                        : ocl::Launch(program, name, call.output.size());
    });
    if (!call.range) return launch;
    if (!call.range->group_may_shrink)
      advising("give a smaller local= if the kernel works with one",
               [&] { launch.limits().require(name, call.range->group); });
    launch.cover(call.range->items, call.range->depth);
    return launch;
  }

  static Work repacking(ocl::Device& device, const Plane& from, const Plane& to, bool takes_luma = false) {
    if (is_same_form(from, to) && !takes_luma) {
      return [=] {
        ocl::copy_rows(from.rows, to.rows, std::size_t(to.shape.width) * to.shape.pixel_bytes(),
                       to.shape.height);
      };
    }
    ocl::Launch launch(device.program(kernel_file("user/repack.cl").text), "repack", to.shape.size(),
                       {32, 4});
    for (const Plane& plane : {from, to}) {
      launch.add(plane.rows.buffer);
      launch.add(cl_ulong{plane.rows.offset});
      launch.add(cl_ulong{plane.rows.pitch});
      launch.add(cv::Vec2i(plane.shape.width, plane.shape.height));
      launch.add(plane.shape.channels);
      launch.add(cl_int{plane.is_planar});
      launch.add(static_cast<cl_int>(plane.shape.depth));
      launch.add(cl_int{plane.shape.order == ChannelOrder::bgr});
      launch.add(static_cast<cl_float>(plane.white));
    }
    launch.add(static_cast<cl_float>(to.white / from.white));
    launch.add(cl_int{takes_luma});
    return [launch] { launch.enqueue(); };
  }

  void add_own(Role role, const RawCall& call, const PassImages& images) {
    const DeviceRows& rows =
        role == Role::input || role == Role::input_pitch ? images.source : images.destination;
    if (role == Role::frame) {
      frame_index_ = launch_.skip();
    } else if (role == Role::input || role == Role::output) {
      launch_.add(rows.buffer);
    } else {
      launch_.add(static_cast<cl_int>(rows.pitch));
    }
    // Pixels that the kernel skips are black, and not what the buffer last held.
    if (role == Role::output)
      before_.emplace_back(
          std::bind_front(ocl::clear, static_cast<cl_mem>(rows.buffer), rows.pitch * call.output.height));
  }

  void add_sampler(const Sampling& sampling) {
    static constexpr std::array<cl_addressing_mode, 4> kModes{CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                              CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
    cl_int status = CL_SUCCESS;
    cl_sampler sampler = clCreateSampler(ocl::current_context(), sampling.normalized ? CL_TRUE : CL_FALSE,
                                         kModes.at(static_cast<std::size_t>(sampling.border)),
                                         sampling.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    ocl::check(status, "create a sampler");
    kept_.emplace_back(sampler, clReleaseSampler);
    launch_.add(sampler);
  }

  /// A pointer into the middle of a buffer, so that the rows before the first exist too.
  cl_mem inner_buffer(cl_mem whole, const Repacked& picture) {
    const cl_buffer_region region{picture.margin, picture.bytes - picture.margin};
    cl_int status = CL_SUCCESS;
    cl_mem inner = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    ocl::check(status, "create a sub-buffer");
    kept_.emplace_back(inner, clReleaseMemObject);
    return inner;
  }

  void add_repacked(const Repacked& picture, const Shape& output, ocl::Device& device,
                    const PassImages& images) {
    const Shape& stored = picture.layout.stored;
    const bool is_planar = picture.layout.is_planar;
    Plane own{
        {nullptr, std::size_t(stored.width) * (is_planar ? stored.sample_bytes() : stored.pixel_bytes()),
         picture.margin},
        stored,
        picture.layout.meaning.white(),
        is_planar};
    cl_mem image = nullptr;
    if (picture.memory) {
      own.rows.buffer = static_cast<cl_mem>(images.further.at(*picture.memory).buffer);
      launch_.add(inner_buffer(own.rows.buffer, picture));
    } else {
      image = images_.emplace_back(device.info(), stored, picture.layout.integers).handle();
      launch_.add(image);
      own.rows.buffer = staging_for(stored.bytes());
    }
    // Images are filled and read by the driver's copies. On PoCL, kernels that did the same took twice as
    // long as the user's own.
    const auto needs_no_staging = [&](const Plane& plane) {
      return image != nullptr && is_same_form(plane, own) && is_same_form(own, plane) &&
             plane.rows.pitch == own.rows.pitch;
    };
    const Triple pixels{std::size_t(stored.width), std::size_t(stored.height), 1};
    cl_mem filling = own.rows.buffer;
    if (picture.source) {
      const Plane from = plane_of(
          picture.source_index ? images.further.at(*picture.source_index) : images.source, *picture.source);
      const bool takes_luma = from.shape.has_colour() && !picture.layout.meaning.has_colour();
      if (needs_no_staging(from) && !takes_luma) {
        filling = from.rows.buffer;
      } else {
        before_.push_back(repacking(device, from, own, takes_luma));
      }
    } else if (image != nullptr) {
      // PoCL fills a buffer and copies it faster than it fills an image.
      before_.emplace_back(std::bind_front(ocl::clear, filling, stored.bytes()));
    }
    if (image != nullptr) {
      before_.emplace_back([=] {
        ocl::check(clEnqueueCopyBufferToImage(ocl::current_queue(), filling, image, 0, kOrigin.data(),
                                              pixels.data(), 0, nullptr, nullptr),
                   "fill an image2d_t");
      });
    }
    if (!picture.is_output) return;
    const Plane to = plane_of(images.destination, output);
    if (image != nullptr) {
      after_.emplace_back([=, buffer = (needs_no_staging(to) ? to : own).rows.buffer] {
        ocl::check(clEnqueueCopyImageToBuffer(ocl::current_queue(), image, buffer, kOrigin.data(),
                                              pixels.data(), 0, 0, nullptr, nullptr),
                   "copy an image2d_t");
      });
    }
    if (!needs_no_staging(to)) after_.push_back(repacking(device, own, to));
  }

  /// Images take turns at it, where it is large enough.
  cl_mem staging_for(std::size_t bytes) {
    if (staging_.empty() || staging_.back().total() < bytes) staging_.push_back(ocl::allocate(bytes));
    return ocl::buffer_of(staging_.back());
  }

  ocl::Launch launch_;
  std::optional<cl_uint> frame_index_;
  std::vector<Work> before_;
  std::vector<Work> after_;
  std::vector<ocl::Image> images_;
  std::vector<cv::UMat> staging_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace

Enqueue RawCall::operator()(ocl::Device& device, const PassImages& images) const {
  const bool addresses_rows = std::ranges::any_of(values, [](const Value& value) {
    const auto* role = std::get_if<Role>(&value);
    return role != nullptr && *role == Role::output_pitch;
  });
  if (addresses_rows && images.destination.pitch * output.height > INT_MAX) {
    throw DeviceError(fmt::format("{} addresses pixels with an int, which ends at 2 GiB; use a smaller image",
                                  account.kernel));
  }
  if (range && range->items.empty()) {
    throw DeviceError(fmt::format(
        "{} counts samples with an int, which ends at 2^31; declare \"// @radius N\", or resize first",
        account.kernel));
  }
  return RawLaunch(*this, device, images);
}

}  // namespace cvocl::user
