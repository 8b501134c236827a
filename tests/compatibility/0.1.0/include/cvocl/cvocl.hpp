#pragma once

// cvocl's filters and your own OpenCL kernels, for cv::Mat and cv::UMat. Needs C++17.
//
//   cvocl::Chain edges("gray,blur:2,canny:50:150");
//   edges.apply(frame, result);
//
// Failures are thrown as the classes of error.hpp, or as std::bad_alloc when the host is out of memory.
// Nothing is printed. Any function may be called from several threads at once, unless it changes its object.

#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "cvocl/error.hpp"
#include "cvocl/export.hpp"

namespace cvocl {

/// An OpenCL device.
class CVOCL_EXPORT Device {
 public:
  /// The available devices of all platforms. Empty where there is no OpenCL.
  static std::vector<Device> all();
  /// The device that `request` names: an index, part of a name, "gpu" or "cpu". By default the best GPU, or
  /// else any other device. Throws DeviceError with the choices, or with the reason why there are none.
  static Device find(std::string_view request = {});

  /// As in `cvocl devices`.
  [[nodiscard]] int index() const noexcept { return index_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string platform() const;
  /// "gpu", "cpu" or "accelerator"
  [[nodiscard]] std::string type() const;

  /// Turns OpenCV's OpenCL on for the calling thread, with this device and a queue of its own. Call it before
  /// the thread makes any UMat. Nothing else in cvocl changes OpenCV's settings. Throws DeviceError.
  void bind() const;

 private:
  explicit Device(int index) : index_(index) {}

  int index_;
};

/// Filters in a row, as on the command line: "gray,blur:2,vignette.cl:strength=0.6".
/// It compiles kernels when it first meets a pixel type, and keeps buffers for the latest image sizes.
class CVOCL_EXPORT Chain {
 public:
  enum class Backend {
    /// Follows OpenCV: `tuned` where cv::ocl::useOpenCL() is true, and else `cpu`. A chain with a kernel of
    /// your own has no CPU code, and is always `tuned`.
    automatic,
    /// OpenCV's own CPU code.
    cpu,
    /// cvocl's kernels, in the calling thread's OpenCL context, or on Device::find() where OpenCL is off.
    /// Work never moves from there to the CPU: it runs, or DeviceError is thrown.
    tuned,
  };

  /// Reads the kernel files that `text` names, and loads no driver. Throws UsageError.
  explicit Chain(std::string_view text, Backend backend = Backend::automatic);
  /// Runs `tuned` on `device`. That may be any device for Mats; UMats must already be on it.
  Chain(std::string_view text, const Device& device);

  /// A copy shares nothing that can change. A chain that was moved from can only be assigned or destroyed.
  Chain(const Chain& other);
  Chain(Chain&& other) noexcept;
  Chain& operator=(const Chain& other);
  Chain& operator=(Chain&& other) noexcept;
  /// Waits for the work that it has queued.
  ~Chain();

  /// Filters `src` into `dst`, and returns where: Backend::cpu or Backend::tuned.
  ///
  /// Each is a Mat or a UMat. `src` is 8U, 16U or 32F (0..1), and gray, gray with alpha, BGR or BGRA. `dst`
  /// is allocated unless it has the result's size and type. Either may be a view, and they may overlap. A
  /// view is a whole image: no pixel around it is used or changed.
  ///
  /// UMats stay on the device. The work joins the calling thread's OpenCV queue, and like OpenCV's own calls
  /// this one does not wait for it, unless it is the first for its size or a Mat is involved.
  ///
  /// Throws UsageError for an image that does not suit the chain, a kernel of yours that does not compile, or
  /// a UMat from another OpenCL context; `dst` is then unchanged. Throws DeviceError if the device fails.
  Backend apply(cv::InputArray src, cv::OutputArray dst) const;

  /// Copies a picture for the further `Image` parameters of your kernels, since the library decodes no file.
  /// `name` is the value in the chain, as "logo" is in "blend.cl:other=logo". The next call to apply() sets
  /// the chain up afresh. Throws UsageError if the chain has no such value.
  void set_image(std::string_view name, cv::InputArray image);

  /// What your kernels see as the frame's number and time. Both start at 0.
  void set_time(int frame, double seconds);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Chain(chain).apply(src, dst), but the latest chains stay set up between calls, so their kernel files are
/// not read again.
CVOCL_EXPORT Chain::Backend apply(cv::InputArray src, cv::OutputArray dst, std::string_view chain);

/// A file name or an expression as it must be written in a chain, with a backslash before , : = and itself.
CVOCL_EXPORT std::string escape(std::string_view text);

/// The library's version, as MAJOR.MINOR.PATCH.
CVOCL_EXPORT const char* version() noexcept;

}  // namespace cvocl
