#include <cstdlib>
#include <opencv2/highgui.hpp>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "io/modules.hpp"
#include "io/window.hpp"

#ifdef CVOCL_HIGHGUI_ON_QT
#include <QCoreApplication>
#include <QKeyEvent>
#include <QWheelEvent>
#endif

// Last, since its macros take common words.
#include <X11/Xlib.h>
#undef KeyPress

namespace cvocl {
namespace {

using Kind = WindowEvent::Kind;

struct Events {
  std::vector<WindowEvent> waiting;
  cv::Point pointer;
};

#ifdef CVOCL_HIGHGUI_ON_QT
/// On Qt, highgui would magnify the whole window with the wheel, and it keeps only the last of several keys.
class QtInput final : public QObject {
 public:
  explicit QtInput(Events& events) : events_(events) {
    QCoreApplication::instance()->installEventFilter(this);
  }

  bool eventFilter(QObject* /*receiver*/, QEvent* event) override {
    if (event->type() == QEvent::Wheel) {
      const double notches = static_cast<QWheelEvent*>(event)->angleDelta().y() / 120.0;
      events_.waiting.push_back({Kind::wheel, 0, events_.pointer, notches});
    } else if (event->type() == QEvent::KeyPress) {
      const auto& key = *static_cast<QKeyEvent*>(event);
      const bool arrow = key.key() >= Qt::Key_Left && key.key() <= Qt::Key_Down;
      if (arrow) events_.waiting.push_back({Kind::key, WindowEvent::left + (key.key() - Qt::Key_Left)});
      if (!key.text().isEmpty()) events_.waiting.push_back({Kind::key, key.text().at(0).unicode()});
    } else {
      return false;
    }
    return true;
  }

 private:
  Events& events_;
};
#endif

class HighguiWindow final : public cvocl::Window {
 public:
  explicit HighguiWindow(std::string title) : title_(std::move(title)) {}
  ~HighguiWindow() override {
    input_.reset();
    if (!size_.empty()) cv::destroyAllWindows();
  }
  HighguiWindow(const HighguiWindow&) = delete;
  HighguiWindow& operator=(const HighguiWindow&) = delete;

  void show(const cv::Mat& picture) override {
    if (size_.empty()) create();
    cv::cvtColor(picture, bgr_, cv::COLOR_RGB2BGR);
    cv::imshow(kName, bgr_);
    if (std::exchange(size_, picture.size()) != picture.size()) cv::resizeWindow(kName, size_);
  }

  std::vector<WindowEvent> poll() override {
    if (size_.empty()) return {};
    if (const int key = cv::waitKeyEx(3); key >= 0) events_.waiting.push_back({Kind::key, key & 0xffff});
    if (is_closed()) events_.waiting.push_back({Kind::close});
    return std::exchange(events_.waiting, {});
  }

 private:
  static constexpr const char* kName = "cvocl";

  void create() {
    cv::namedWindow(kName, cv::WINDOW_NORMAL | cv::WINDOW_KEEPRATIO | cv::WINDOW_GUI_NORMAL);
    cv::setWindowTitle(kName, title_);
    cv::setMouseCallback(kName, on_mouse, &events_);
#ifdef CVOCL_HIGHGUI_ON_QT
    input_ = std::make_shared<QtInput>(events_);
#endif
  }

  static void on_mouse(int action, int x, int y, int flags, void* target) {
    Events& events = *static_cast<Events*>(target);
    events.pointer = {x, y};
    const auto add = [&](Kind kind, double notches = 0) {
      events.waiting.push_back({kind, 0, {x, y}, notches});
    };
    if (action == cv::EVENT_LBUTTONDOWN || action == cv::EVENT_LBUTTONDBLCLK) add(Kind::press);
    if (action == cv::EVENT_MOUSEMOVE) add(Kind::move);
    if (action == cv::EVENT_LBUTTONUP) add(Kind::release);
    if (action == cv::EVENT_MOUSEWHEEL) add(Kind::wheel, cv::getMouseWheelDelta(flags) > 0 ? 1 : -1);
  }

  /// Qt knows whether a window is visible; GTK only whether it exists.
  static bool is_closed() {
    const double visible = cv::getWindowProperty(kName, cv::WND_PROP_VISIBLE);
    return visible == 0 || (visible < 0 && cv::getWindowProperty(kName, cv::WND_PROP_AUTOSIZE) < 0);
  }

  std::string title_;
  Events events_;
  std::shared_ptr<void> input_;
  cv::Size size_;
  cv::Mat bgr_;
};

/// Qt aborts the process when it finds no display, so X is asked first, unless the user chose another
/// platform.
bool has_display() {
  const char* platform = std::getenv("QT_QPA_PLATFORM");
  if (platform != nullptr && *platform != '\0' && std::string_view(platform) != "xcb") return true;
  // It stays open, since a server resets when its last client leaves.
  static const Display* const display = XOpenDisplay(nullptr);
  return display != nullptr;
}

class Module final : public WindowModule {
 public:
  std::unique_ptr<cvocl::Window> open(const std::string& title) override {
    return has_display() ? std::make_unique<HighguiWindow>(title) : nullptr;
  }
};

}  // namespace
}  // namespace cvocl

extern "C" __attribute__((visibility("default"))) void* cvocl_module(int version) {
  static cvocl::Module module;
  return version == cvocl::kModuleVersion ? static_cast<cvocl::WindowModule*>(&module) : nullptr;
}
