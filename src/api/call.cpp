#include "api/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "api/arrays.hpp"
#include "api/failures.hpp"
#include "api/lane.hpp"
#include "runtime/surveys.hpp"

namespace cvocl::api {
namespace {

/// All that can be refused is refused before an output changes.
class ChainCall {
 public:
  ChainCall(ChainState& chain, const ChainSettings& settings, const CallArguments& arguments)
      : chain_(chain),
        settings_(settings),
        recipes_(*settings_.recipes),
        arguments_(arguments),
        frames_(chain.frames.get()) {}

  CallResult run() && {
    take_inputs();
    bind_graph();
    check_outputs();
    queue_ = choose_queue(backend(), settings_.device, on_umats());
    std::unique_ptr<Lane> lane = take_lane(&chain_, queue_);
    if (graph_->awaited_survey()) survey(*lane);
    execute(*lane);
    put_lane(&chain_, queue_, std::move(lane));
    // No mapping may be left for OpenCV's own calls below.
    inputs_.clear();
    copy_repeated_outputs();
    release_outputs_passed_over();
    return {queue_.on_cpu() ? Chain::Backend::cpu : Chain::Backend::tuned,
            arguments_.measures ? readings_.rows() : std::vector<Row>()};
  }

 private:
  /// One of the caller's, and the index of the picture that it is unless it is the frame.
  struct GivenInput {
    Array array;
    std::optional<std::size_t> picture;
  };

  [[nodiscard]] bool is_after_last() const { return arguments_.src == nullptr; }
  /// The caller's image for an output of the wiring.
  [[nodiscard]] Chain::Output output(std::size_t index) const {
    if (arguments_.dst == nullptr) return arguments_.outputs[index];
    return index == 0 ? Chain::Output{"dst", *arguments_.dst} : arguments_.outputs[index - 1];
  }

  void take_inputs() {
    inputs_.reserve(1 + arguments_.inputs.size());
    if (!is_after_last()) inputs_.push_back({Array::input(*arguments_.src, "src", recipes_.order())});
    for (const auto& [name, image] : arguments_.inputs) {
      const std::size_t picture = recipes_.picture_named(name);
      if (std::ranges::count(inputs_, picture, &GivenInput::picture) > 0)
        throw UsageError(fmt::format("the input {} is given twice; keep one", name));
      inputs_.push_back({Array::input(image, name, recipes_.order()), picture});
    }
  }

  /// None for a picture that the caller has not passed.
  [[nodiscard]] std::optional<Shape> shape_of_picture(std::size_t picture) const {
    const auto given = std::ranges::find(inputs_, picture, &GivenInput::picture);
    if (given != inputs_.end()) return given->array.shape();
    const cv::Mat& kept = settings_.pictures[picture].host;
    return kept.empty() ? std::nullopt : std::optional(Shape::of(kept, recipes_.order()));
  }

  [[noreturn]] void refuse_missing_picture(std::size_t index) const {
    const Wiring::Picture& picture = recipes_.wiring().pictures[index];
    throw UsageError(fmt::format(
        "the library decodes no file; pass the pixels of \"{}\" as an input, or to Chain::set_image{}",
        picture.name.text(), picture.hint.empty() ? "" : ", since " + picture.hint));
  }

  void bind_graph() {
    const FrameSequence::Latest* latest =
        frames_ != nullptr && frames_->latest() ? &*frames_->latest() : nullptr;
    if (is_after_last() && recipes_.wiring().projections.empty())
      throw UsageError("the chain has no project step; add one, such as project:mean");
    if (is_after_last() && latest == nullptr)
      throw UsageError("there is no frame to project yet; pass each to Chain::run first");
    frame_ = is_after_last() ? latest->frame : inputs_.front().array.shape();
    for (std::size_t picture = 0; picture < settings_.pictures.size(); ++picture) {
      const std::optional<Shape> shape = shape_of_picture(picture);
      if (!shape && !is_after_last()) refuse_missing_picture(picture);
      pictures_.push_back(shape ? *shape : latest->pictures[picture]);
    }

    Request request{arguments_.dst != nullptr, arguments_.measures};
    for (const Chain::Output& named : arguments_.outputs) request.names.emplace_back(named.name);
    const Phase phase = is_after_last()     ? Phase::after_last
                        : latest != nullptr ? Phase::later_frames
                                            : Phase::first_frame;
    graph_ =
        recipes_.recipe_for(std::move(request))
            ->graph(frame_, pictures_, phase, {.seed = recipes_.wiring().is_random ? settings_.seed : 0});
    for (const Graph::Input& input : graph_->inputs) {
      if (input.kind == Graph::Input::Kind::picture && !shape_of_picture(input.index))
        refuse_missing_picture(input.index);
    }
  }

  void check_outputs() const {
    const Wiring& wiring = *graph_->wiring;
    for (std::size_t index = 0; index < wiring.outputs.size(); ++index) {
      const auto& [name, image] = output(index);
      const bool is_projected = wiring.is_projected[wiring.outputs[index].value];
      if (is_projected && !is_after_last()) {
        throw UsageError(
            fmt::format("{0} follows project, and so needs all the frames; pass each to "
                        "Chain::run(frame, cv::noArray()), and then {0} to Chain::project",
                        name));
      }
      if (!is_projected && is_after_last())
        throw UsageError(fmt::format("{} comes before project, for each frame; pass it to Chain::run", name));
      if (image.fixedSize() && has_step(wiring.chain, Filter::Role::keep)) {
        throw UsageError(
            fmt::format("keep releases an image that it passes over, and {} cannot be released; pass a plain "
                        "Mat or UMat variable",
                        name));
      }
    }
  }

  [[nodiscard]] bool on_umats() const {
    bool any = std::ranges::any_of(inputs_, [](const GivenInput& input) { return input.array.on_device(); });
    for (std::size_t index = 0; index < graph_->wiring->outputs.size(); ++index)
      any |= output(index).image.isUMat();
    return any;
  }

  [[nodiscard]] Chain::Backend backend() const {
    if (settings_.backend != Chain::Backend::fastest) return settings_.backend;
    if (frames_ != nullptr && frames_->latest())
      return frames_->latest()->queue.on_cpu() ? Chain::Backend::cpu : Chain::Backend::tuned;
    CallOutline call;
    for (const auto& [array, picture] : inputs_)
      (array.on_device() ? call.bytes_on_device : call.bytes_on_host) += array.shape().bytes();
    const std::vector<Wiring::Output>& outputs = graph_->wiring->outputs;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      (output(index).image.isUMat() ? call.bytes_on_device : call.bytes_on_host) +=
          graph_->shapes[outputs[index].value].bytes();
    }
    return chain_.fastest.choose(graph_, call);
  }

  Ports input_ports(bool for_device) {
    Port frame;
    std::vector<Port> pictures = settings_.pictures;
    for (auto& [array, picture] : inputs_) {
      if (for_device) array.require_unmapped();
      (picture ? pictures[*picture] : frame) = array.port(for_device);
    }
    return ports_for(*graph_, frame, pictures);
  }

  /// The caller's outputs can be allocated only afterwards, so the steps up to a survey run again.
  void survey(Lane& lane) {
    Ports ports = input_ports(lane.is_callers());
    const auto binding = lane.bind();
    if (frames_ != nullptr) frames_->lend(*graph_, ports, queue_);
    graph_ = run_surveys(graph_, ports.inputs, [&](const SharedGraph& part, Ports& own) {
               lane.run(*lane.executor_for(part, lane.is_callers() && on_umats()), own, settings_.time);
             }).graph;
  }

  // A UMat can be allocated and mapped only in its own context, and so outside the lane's binding.
  void execute(Lane& lane) {
    const Graph& graph = *graph_;
    const bool for_device = lane.is_callers();
    for (std::size_t index = 0; index < graph.wiring->outputs.size(); ++index) {
      const auto& [name, image] = output(index);
      Array::check_output(image, name, graph.shapes[graph.wiring->outputs[index].value], for_device);
    }
    std::vector<Array> outputs;
    Ports ports = input_ports(for_device);
    std::shared_ptr<GraphExecutor> executor;
    {
      const auto binding = lane.bind();
      executor = lane.executor_for(graph_, for_device && on_umats());
      if (frames_ != nullptr) frames_->lend(graph, ports, queue_);
    }
    outputs.reserve(graph.outputs.size());
    for (std::size_t port = 0; port < graph.outputs.size(); ++port) {
      const auto& [value, results, carried, tiling] = graph.outputs[port];
      if (carried) continue;
      ports.outputs[port] =
          outputs.emplace_back(Array::output(output(results.front()).image, graph.shapes[value]))
              .port(for_device);
    }

    const auto binding = lane.bind();
    lane.run(*executor, ports, settings_.time);
    if (graph.wiring->options.numbers) {
      readings_ =
          frames_ != nullptr ? frames_->history().read(graph, ports.tallies) : Readings(graph, ports.tallies);
    }
    if (frames_ != nullptr && !is_after_last())
      frames_->remember(graph, ports, readings_, {frame_, pictures_, queue_});
  }

  /// One image may have several names.
  void copy_repeated_outputs() const {
    for (const Graph::Output& port : graph_->outputs) {
      for (std::size_t i = 1; i < port.results.size(); ++i)
        output(port.results.front()).image.copyTo(output(port.results[i]).image);
    }
  }

  void release_outputs_passed_over() const {
    const std::vector<Wiring::Output>& outputs = graph_->wiring->outputs;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const bool is_empty =
          is_after_last() && frames_->history().lacks_frames_for(*graph_, outputs[index].value);
      if (is_empty || !readings_.pass(outputs[index].conditions)) output(index).image.release();
    }
  }

  ChainState& chain_;
  const ChainSettings& settings_;
  const Recipes& recipes_;
  const CallArguments& arguments_;
  /// Null unless calls are frames.
  FrameSequence* frames_;

  std::vector<GivenInput> inputs_;
  Shape frame_;
  std::vector<Shape> pictures_;
  SharedGraph graph_;
  QueueChoice queue_;
  Readings readings_;
};

}  // namespace

ChainState::~ChainState() {
  drop_lanes(this);
  forget_frames();
}

void ChainState::forget_frames() {
  if (frames && (is_exiting() || (frames->is_on_device() && has_lost_devices()))) {
    // A list, which keeps them in a leak checker's sight.
    struct Abandoned {
      FrameSequence* frames;
      Abandoned* earlier;
    };
    static std::atomic<Abandoned*> latest = nullptr;
    FrameSequence* const unfreeable = frames.release();
    if (auto* entry = new (std::nothrow) Abandoned{unfreeable, nullptr})
      entry->earlier = latest.exchange(entry);
  }
  frames.reset();
}

CallResult call_chain(ChainState& chain, const ChainSettings& settings, const CallArguments& arguments) try {
  std::unique_lock turn(chain.frames_mutex, std::defer_lock);
  if (settings.has_frames()) {
    turn.lock();
    if (!chain.frames) chain.frames = std::make_unique<FrameSequence>();
  }
  return ChainCall(chain, settings, arguments).run();
} catch (...) {
  rethrow_typed(settings.has_users_kernel());
}

}  // namespace cvocl::api
