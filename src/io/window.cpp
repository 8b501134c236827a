#include "io/window.hpp"

#include "core/error.hpp"
#include "io/modules.hpp"

namespace cvocl {

std::unique_ptr<Window> open_window(const std::string& title) {
  static void* const module = load_module("window", "OpenCV's highgui; or write a file with -o");
  std::unique_ptr<Window> window = static_cast<WindowModule*>(module)->open(title);
  if (!window) {
    throw IoError(
        "cannot open a window: there is no display; write a file with -o and without --show, or set DISPLAY");
  }
  return window;
}

}  // namespace cvocl
