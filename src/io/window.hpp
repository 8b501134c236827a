#pragma once

// A window that shows a picture and reports what the user does. It lives in a module that is loaded on first
// use.

#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

namespace cvocl {

struct WindowEvent {
  enum class Kind { key, press, move, release, wheel, close };
  /// Keys with no letter, by their X11 numbers.
  enum Key { tab = '\t', escape = 27, left = 0xff51, up, right, down };

  Kind kind = Kind::key;
  int key = 0;
  /// In the pixels of the picture that is shown.
  cv::Point at;
  /// Of the wheel, positive away from the user.
  double notches = 0;
};

/// For the main thread only.
class Window {
 public:
  virtual ~Window() = default;
  /// 8-bit RGB.
  virtual void show(const cv::Mat& picture) = 0;
  /// Keeps the window alive for a few milliseconds, and returns what happened.
  virtual std::vector<WindowEvent> poll() = 0;
};

class WindowModule {
 public:
  virtual ~WindowModule() = default;
  /// Null if there is no display.
  virtual std::unique_ptr<Window> open(const std::string& title) = 0;
};

/// It appears with its first picture. Throws IoError.
std::unique_ptr<Window> open_window(const std::string& title);

}  // namespace cvocl
