#include "graph/chain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "api/contexts.hpp"
#include "api/failures.hpp"
#include "api/shelf.hpp"
#include "cvocl/cvocl.hpp"
#include "filters/user/user_filter.hpp"

namespace cvocl {
namespace {

using api::Array;
using api::Site;

/// What a Chain was told.
struct Settings {
  SharedRecipe recipe;
  Chain::Backend backend;
  std::optional<int> device;
  FrameTime time;
  std::map<std::string, Port, std::less<>> pictures;

  [[nodiscard]] const Link* first_users_kernel() const {
    const ParsedChain& links = recipe->chain();
    const auto found = std::ranges::find_if(links, is_users_kernel, &Link::filter);
    return found != links.end() ? &*found : nullptr;
  }
};

Site site_for(const Settings& settings, bool on_umats) {
  if (settings.backend == Chain::Backend::cpu) return {};
  if (!cv::ocl::useOpenCL()) {
    if (settings.backend == Chain::Backend::automatic) return {};
    return {.other_device = settings.device ? *settings.device : api::default_device()};
  }
  if (!settings.device || api::device_at(*settings.device).handle == ocl::current_device()) {
    return {.callers_queue = ocl::current_queue()};
  }
  if (!on_umats) return {.other_device = settings.device};
  throw UsageError(fmt::format(
      "the chain is for {}, and this thread's UMats are on {}; call Device::bind before making them, or "
      "pass Mats",
      api::device_at(*settings.device).name, ocl::describe_device(ocl::current_device()).name));
}

std::unique_ptr<api::Setup> setup_for(const Settings& settings, const api::Label& label) {
  std::vector<Port> pictures;
  for (const Wiring::Picture& picture : settings.recipe->wiring().pictures) {
    const auto found = settings.pictures.find(picture.name.text());
    if (found == settings.pictures.end()) {
      throw UsageError("the library decodes no file; pass the pixels of \"" + picture.name.text() +
                       "\" to Chain::set_image");
    }
    pictures.push_back(found->second);
  }
  return api::make_setup(settings.recipe->graph(label.shape, shapes_of(pictures, ChannelOrder::bgr)),
                         pictures, label.site);
}

}  // namespace

/// Its address owns the chain's setups.
struct Chain::State : Settings {
  explicit State(Settings settings) : Settings(std::move(settings)) {}
  ~State() { api::clear_shelf_of(this); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
};

Chain::Chain(std::string_view text, Backend backend) try
    : state_(std::make_unique<State>(Settings{std::make_shared<const Recipe>(parse_chain(text)), backend})) {
  const Link* kernel = state_->first_users_kernel();
  if (kernel == nullptr) return;
  if (backend == Backend::cpu) {
    throw UsageError(kernel->filter.name +
                     " is an OpenCL kernel, which Backend::cpu cannot run; use Backend::tuned");
  }
  state_->backend = Backend::tuned;
} catch (...) {
  api::rethrow_typed();
}

Chain::Chain(std::string_view text, const Device& device) : Chain(text, Backend::tuned) {
  state_->device = device.index();
}

Chain::Chain(const Chain& other) : state_(std::make_unique<State>(Settings(*other.state_))) {}
Chain::Chain(Chain&& other) noexcept = default;
Chain& Chain::operator=(Chain&& other) noexcept = default;
Chain::~Chain() = default;

Chain& Chain::operator=(const Chain& other) {
  if (this != &other) *this = Chain(other);
  return *this;
}

Chain::Backend Chain::apply(cv::InputArray src, cv::OutputArray dst) const try {
  Array input = Array::input(src);
  const api::Label label{state_.get(), input.shape(), site_for(*state_, input.on_device() || dst.isUMat())};
  std::unique_ptr<api::Setup> setup = api::take_from_shelf(label);
  if (!setup) setup = setup_for(*state_, label);
  if (label.site.callers_queue != nullptr) input.require_unmapped();
  Array output = Array::output(dst, setup->output());
  setup->run(input, output, state_->time);
  api::put_on_shelf(label, std::move(setup));
  return label.site.on_cpu() ? Backend::cpu : Backend::tuned;
} catch (...) {
  api::rethrow_typed(state_->first_users_kernel() != nullptr);
}

void Chain::set_image(std::string_view name, cv::InputArray image) try {
  const cv::Mat pixels = Array::input(image).on_host().clone();
  const auto is_named = [&](const Wiring::Picture& picture) { return picture.name.text() == name; };
  if (std::ranges::none_of(state_->recipe->wiring().pictures, is_named)) {
    throw UsageError(
        fmt::format("no Image parameter of the chain has the value \"{0}\"; write blend.cl:other={0}", name));
  }
  state_->pictures[std::string(name)] = {.host = pixels, .version = new_version()};
  api::clear_shelf_of(state_.get());
} catch (...) {
  api::rethrow_typed();
}

void Chain::set_time(int frame, double seconds) {
  state_->time = {frame, static_cast<float>(seconds)};
}

}  // namespace cvocl
