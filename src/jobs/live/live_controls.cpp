#include "jobs/live/live_controls.hpp"
#include "graph/chance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace cvocl {
namespace {

using Kind = Param::Kind;

constexpr int kSliderDigits = 3;
/// All that a float holds, since a deep zoom needs them.
constexpr int kGestureDigits = 9;

/// Empty for an optional parameter that is not set.
std::vector<double> numbers_of(const Args& args, const Param& param) {
  if (!args.has(param.name) && !args.defaults.contains(param.name)) return {};
  // A slider for a range starts at its lower end.
  const std::string& text = args.text(param.name);
  std::vector<double> numbers =
      parse_numbers(range_ends(param, text).value_or(std::pair(text, text)).first).value();
  numbers.resize(param.count, numbers.front());
  return numbers;
}

const Param* find_param(const Link& link, const std::string& name) {
  const auto found = std::ranges::find(link.filter.params, name, &Param::name);
  return found == link.filter.params.end() ? nullptr : &*found;
}

bool accepts(const Param* param, const std::string& value) {
  try {
    if (param != nullptr) param->check(value);
    return param != nullptr;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

LiveControls::LiveControls(SharedChain chain, std::vector<Backend> backends, Backend first)
    : backend(first), original_(chain), chain_(std::move(chain)), backends_(std::move(backends)) {
  list_sliders();
}

void LiveControls::list_sliders() {
  sliders_.clear();
  for (std::size_t index = 0; index < chain_->size(); ++index) {
    const Filter& filter = (*chain_)[index].filter;
    const Args& args = (*chain_)[index].args;
    const std::string name = filter.name.substr(filter.name.rfind('/') + 1);
    for (const Param& param : filter.params) {
      if (param.kind == Kind::choice || param.kind == Kind::text) continue;
      const std::vector<double> values = numbers_of(args, param);
      for (int component = 0; component < param.count; ++component) {
        const double reach = std::max(1.0, values.empty() ? 0 : 4 * std::abs(values[component]));
        // A whole type's range is as good as none.
        const auto or_reach = [&](double end) {
          return std::abs(end) < 1e9 ? end : std::copysign(reach, end);
        };
        sliders_.push_back({index, param, component,
                            fmt::format("{} {}{}", name.substr(0, name.rfind(".cl")), param.name,
                                        param.count > 1 ? fmt::format("[{}]", component) : ""),
                            or_reach(param.min), or_reach(param.max)});
      }
    }
  }
  selected = std::min(selected, std::max<std::size_t>(sliders_.size(), 1) - 1);
  grip_ = Grip::none;
}

std::optional<double> LiveControls::value_of(const Slider& slider) const {
  const std::vector<double> values = numbers_of((*chain_)[slider.link].args, slider.param);
  return values.empty() ? std::nullopt : std::optional(values[slider.component]);
}

void LiveControls::set(std::size_t link, const std::string& name, int component, double value, int digits) {
  ParsedChain chain = *chain_;
  const Param& param = *find_param(chain[link], name);
  if (param.kind == Kind::real) value = parse_number(fmt::format("{:.{}g}", value, digits)).value_or(0);
  if (param.kind == Kind::integer) value = std::round(value);
  if (param.kind == Kind::odd) value = 2 * std::round((value - 1) / 2) + 1;
  // Adding zero turns -0 into 0.
  value = std::clamp(value, param.min, param.max) + 0.0;
  std::vector<double> values = numbers_of(chain[link].args, param);
  if (!values.empty() && values[component] == value) return;
  values.resize(param.count, value);
  values[component] = value;
  chain[link].args.given[name] = fmt::format("{}", fmt::join(values, "/"));
  chain_ = std::make_shared<const ParsedChain>(std::move(chain));
}

void LiveControls::step_slider(int direction) {
  constexpr double kSteps = 50;
  if (sliders_.empty()) return;
  const Slider& slider = sliders_[selected];
  const double now = value_of(slider).value_or(slider.min);
  double next = slider.value_at(slider.position_of(now) + direction / kSteps);
  const int least = slider.param.kind == Kind::odd ? 2 : slider.param.kind == Kind::integer ? 1 : 0;
  if (std::abs(next - now) < least || slider.max - slider.min <= 100 * least) next = now + direction * least;
  set(slider.link, slider.param.name, slider.component, next, kSliderDigits);
}

LiveControls::Request LiveControls::press_key(int key) {
  const std::size_t count = std::max<std::size_t>(sliders_.size(), 1);
  switch (key < 128 ? std::tolower(key) : key) {
    case 'q':
    case WindowEvent::escape:
      return Request::quit;
    case 's':
      return Request::snapshot;
    case 'o':
      backend = backends_[(std::ranges::find(backends_, backend) - backends_.begin() + 1) % backends_.size()];
      break;
    case 'b':
      split = !split;
      break;
    case ' ':
    case 'p':
      paused = !paused;
      break;
    case 'h':
    case '?':
      help = !help;
      break;
    case 'r':
      chain_ = original_;
      list_sliders();
      break;
    case WindowEvent::up:
      selected = (selected + count - 1) % count;
      break;
    case WindowEvent::down:
    case WindowEvent::tab:
      selected = (selected + 1) % count;
      break;
    case WindowEvent::left:
    case WindowEvent::right:
      step_slider(key == WindowEvent::left ? -1 : 1);
      break;
    default:
      break;
  }
  return Request::none;
}

void LiveControls::pan(std::size_t link, cv::Point2d heights) {
  const SharedChain before = chain_;
  const Args& args = (*before)[link].args;
  const auto& [drag, wheel] = (*before)[link].filter.gestures;
  if (!drag) return;
  const double units = drag->span / (wheel && args.real(*wheel) != 0 ? args.real(*wheel) : 1);
  set(link, drag->x, 0, args.real(drag->x) + heights.x * units, kGestureDigits);
  set(link, drag->y, 0, args.real(drag->y) + heights.y * units, kGestureDigits);
}

void LiveControls::zoom(double factor, cv::Point at, const ViewLayout& layout) {
  // The point under the pointer stays there: it comes to the middle, and goes back at the new scale.
  const cv::Point2d middle = cv::Point2d(layout.picture.tl() + layout.picture.br()) / 2;
  const cv::Point2d offset =
      layout.picture.contains(at) ? (cv::Point2d(at) - middle) / layout.picture.height : cv::Point2d();
  for (std::size_t link = 0; link < chain_->size(); ++link) {
    const std::optional<std::string> name = (*chain_)[link].filter.gestures.wheel;
    if (!name) continue;
    const double before = (*chain_)[link].args.real(*name);
    set(link, *name, 0, before * factor, kGestureDigits);
    if (before != 0) pan(link, offset * ((*chain_)[link].args.real(*name) / before - 1));
  }
}

void LiveControls::drag(cv::Point to, const ViewLayout& layout) {
  if (grip_ == Grip::slider && selected < layout.tracks.size()) {
    const Slider& slider = sliders_[selected];
    const cv::Rect& track = layout.tracks[selected];
    set(slider.link, slider.param.name, slider.component,
        slider.value_at(double(to.x - track.x) / track.width), kSliderDigits);
  } else if (grip_ == Grip::picture && split) {
    divider = std::clamp(double(to.x - layout.picture.x) / layout.picture.width, 0.0, 1.0);
  } else if (grip_ == Grip::picture) {
    for (std::size_t link = 0; link < chain_->size(); ++link) {
      pan(link, cv::Point2d(pointer_ - to) / layout.picture.height);
    }
  }
  pointer_ = to;
}

LiveControls::Request LiveControls::handle(const WindowEvent& event, const ViewLayout& layout) {
  switch (event.kind) {
    case WindowEvent::Kind::key:
      return press_key(event.key);
    case WindowEvent::Kind::close:
      return Request::quit;
    case WindowEvent::Kind::wheel:
      zoom(std::pow(1.25, event.notches), event.at, layout);
      break;
    case WindowEvent::Kind::press:
      grip_ = layout.picture.contains(event.at) ? Grip::picture : Grip::none;
      for (std::size_t i = 0; i < std::min(layout.tracks.size(), sliders_.size()); ++i) {
        // The knob reaches past the track's ends.
        if (!(layout.tracks[i] - cv::Point(8, 0) + cv::Size(16, 0)).contains(event.at)) continue;
        grip_ = Grip::slider;
        selected = i;
      }
      pointer_ = event.at;
      drag(event.at, layout);
      break;
    case WindowEvent::Kind::move:
      drag(event.at, layout);
      break;
    case WindowEvent::Kind::release:
      grip_ = Grip::none;
      break;
  }
  return Request::none;
}

void LiveControls::reload(const ParsedChain& fresh) {
  ParsedChain adjusted = fresh;
  for (std::size_t link = 0; link < adjusted.size(); ++link) {
    for (const auto& [name, value] : (*chain_)[link].args.given) {
      if (accepts(find_param(adjusted[link], name), value)) adjusted[link].args.given[name] = value;
    }
  }
  original_ = std::make_shared<const ParsedChain>(fresh);
  chain_ = std::make_shared<const ParsedChain>(std::move(adjusted));
  list_sliders();
}

void LiveControls::revert(SharedChain to_chain, Backend to_backend) {
  chain_ = std::move(to_chain);
  backend = to_backend;
  const Grip grip = grip_;
  list_sliders();
  if (!sliders_.empty()) grip_ = grip;
}

}  // namespace cvocl
