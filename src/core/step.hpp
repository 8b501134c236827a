#pragma once

// What a stage does on the tuned backend: a list of steps, each acting on the image that the one before left.
// The OpenCL side of this contract is in kernels/lib.

#include <cstring>
#include <functional>
#include <map>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/shape.hpp"
#include "core/source.hpp"
#include "core/target.hpp"

namespace cvocl {

namespace ocl {
class Device;
}

/// Compile-time constants. Whatever goes here makes a new program, so image sizes and amounts stay out.
using Defines = std::map<std::string, std::string>;

/// A run-time parameter of a point function or a kernel.
struct Argument {  // NOLINT(bugprone-exception-escape): cv::Mat's move does not throw, but does not say so.
  using Bytes = std::vector<unsigned char>;
  /// Read-only device memory, uploaded once.
  struct Table {
    cv::Mat values;
  };
  /// Device memory, shared by the steps of one stage that name the same slot.
  struct Scratch {
    int slot = 0;
    std::size_t bytes = 0;
    /// Whether each run starts with zeros. Otherwise it holds anything.
    bool zeroed = false;
  };
  /// For a point: the pixel at its own position in another image of the same size. `image` is the name of an
  /// image parameter, or of an earlier StoreStep of the stage.
  struct Pixel {
    std::string image;
  };
  /// Such an image's padded rows, as two parameters: the pointer, and `uint NAME_step` in bytes.
  struct Rows {
    std::string image;
  };

  /// In OpenCL C: "float", "global const uchar*". For a Pixel, "int4" or "float4".
  std::string type;
  std::string name;
  std::variant<Bytes, Table, Scratch, Pixel, Rows> value;

  template <class T>
  static Argument scalar(std::string type, std::string name, const T& value) {
    Bytes bytes(sizeof value);
    std::memcpy(bytes.data(), &value, sizeof value);
    return {std::move(type), std::move(name), std::move(bytes)};
  }
  static Argument integer(std::string name, int value) { return scalar("int", std::move(name), value); }
  static Argument real(std::string name, double value) {
    return scalar("float", std::move(name), static_cast<float>(value));
  }
  static Argument pixel(const std::string& image, const Shape& shape) {
    return {shape.depth == Depth::f32 ? "float4" : "int4", image, Pixel{image}};
  }
  static Argument rows(std::string name, std::string image) {
    return {"global const uchar* restrict", std::move(name), Rows{std::move(image)}};
  }
};

/// A function from pixel to pixel, which the planner fuses into a neighbouring kernel. Its source defines
/// `OutPixel POINT(InPixel p, Position at, <arguments>)`, and the result must lie in the output depth's
/// range.
struct PointStep {
  std::string name;
  Source source;
  Shape output;
  Defines defines;
  std::vector<Argument> arguments;
  /// Code that opens the program, out of reach of the names in kernels/lib. Equal texts appear once.
  std::vector<Source> preamble;
};

/// An image on the device: its cl_mem, and the bytes between its rows.
struct DeviceRows {
  void* buffer = nullptr;
  std::size_t pitch = 0;
};

/// The images of a kernel that launches itself. `further` has the memory of each named argument.
struct PassImages {
  DeviceRows source;
  DeviceRows destination;
  std::vector<DeviceRows> further;
};

/// Queues the work for one frame.
using Enqueue = std::function<void(FrameTime)>;

/// How a kernel's work is cut up. Results never depend on it; speed does.
struct Tiling {
  /// What one work-item covers: `span` pixels or samples across (1, 2, 4, 8, 16 or 32), and `rows` down.
  int span = 1;
  int rows = 1;
  int group_x = 32;
  int group_y = 8;

  bool operator==(const Tiling&) const = default;
};

/// One launch. Its sources define `KERNEL pass(PARAMS)`, which reaches the image through the read and write
/// functions of kernels/lib/pixels.cl.
struct KernelStep {
  /// What `span` counts. Filters that treat every channel alike take a row as a flat list of samples.
  /// The kernels of kernels/lib/lines.cl count stretches of 64 pixels, and `rows` is the least that is worth
  /// a work-item's start.
  enum class Unit { pixels, samples, stretches };

  /// Also the key of its tiling in a Tuning, so kernels that want different tilings have different names.
  std::string name;
  std::vector<Source> sources;
  /// None for a kernel that only fills scratch memory: the next step then sees the same image as this one.
  std::optional<Shape> output;
  /// False for a kernel that works from scratch memory alone.
  bool reads_image = true;
  Defines defines;
  std::vector<Argument> arguments;

  Unit unit = Unit::pixels;
  /// The area, in pixels, that the work-items cover. By default the output's, or else the input's.
  std::optional<cv::Size> extent;
  /// The pixels on either side of a work-group's outputs that its outermost work-items cover only to help.
  int helper_columns = 0;
  Tiling gpu_tiling;
  Tiling cpu_tiling;
  /// The reach of a kernel that uses the local-memory tile of kernels/lib/tile.cl.
  std::optional<cv::Size> tile_radius;
  /// Any other local memory. The planner shrinks the work-group until everything fits the device.
  std::function<std::size_t(const Tiling&)> local_bytes;
  /// Source that depends on the tiling, placed before `sources`.
  std::function<Source(const Tiling&)> generate;
  /// As for a point.
  std::vector<Source> preamble;
  /// For `sources` that know nothing of kernels/lib: compiles them and binds their arguments. No point can
  /// join such a kernel, so it stands between two StoreSteps.
  std::function<Enqueue(ocl::Device&, const PassImages&)> own_launch;
};

/// Puts the current image in memory: for a kernel that reads `src` directly or, with a name, for later
/// arguments of the stage.
struct StoreStep {
  std::string name;
};

/// Kernels that differ by more than their tiling between kinds of device.
struct KernelsForTarget {
  std::function<std::vector<KernelStep>(const Target&)> kernels;
};

using Step = std::variant<PointStep, KernelStep, StoreStep, KernelsForTarget>;
using Steps = std::vector<Step>;

}  // namespace cvocl
