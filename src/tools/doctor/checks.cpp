#include "tools/doctor/checks.hpp"

#include <algorithm>
#include <array>

#include "codecs/batch.hpp"
#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "io/still/metadata/stated_colour.hpp"
#include "ocl/build_error.hpp"
#include "ocl/device.hpp"
#include "runtime/history.hpp"
#include "runtime/surveys.hpp"
#include "tools/parity.hpp"
#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

/// Prime sides, and wide enough for several work-groups.
Shape checked_shape(int channels, Depth depth) {
  return {601, 211, channels, depth};
}

/// Every chain gets the first kMainTypes. The others follow by how common they are.
constexpr std::size_t kMainTypes = 3;
constexpr std::array<std::pair<int, Depth>, 12> kCheckedTypes{{{3, Depth::u8},
                                                               {4, Depth::u16},
                                                               {1, Depth::f32},
                                                               {1, Depth::u8},
                                                               {4, Depth::u8},
                                                               {3, Depth::u16},
                                                               {1, Depth::u16},
                                                               {3, Depth::f32},
                                                               {4, Depth::f32},
                                                               {2, Depth::u8},
                                                               {2, Depth::u16},
                                                               {2, Depth::f32}}};

const cv::Mat& checked_picture(const Shape& shape, unsigned seed = 1) {
  static std::map<std::pair<int, unsigned>, cv::Mat> pictures;
  cv::Mat& picture = pictures[{shape.cv_type(), seed}];
  if (picture.empty()) picture = test_picture(shape, seed);
  return picture;
}

/// The picture counts as Adobe RGB, so that `srgb` has something to do.
SharedGraph checked_graph(const ParsedChain& chain, const Shape& shape) {
  SharedGraph graph = graph_to_measure(chain, shape);
  if (std::ranges::none_of(chain, [](const Link& link) { return link.filter.reads_profile; })) return graph;
  Descriptions descriptions;
  StatedColour::adobe_rgb().describe(descriptions);
  return std::make_shared<const Graph>(
      bind_graph(graph->wiring, shape, {}, Phase::first_frame, {.profile = descriptions.profile}));
}

SharedGraph surveyed_graph(const SharedGraph& graph) {
  if (!graph->awaited_survey()) return graph;
  return surveyed_on_cpu(graph, ports_for(*graph, {checked_picture(graph->input())}).inputs);
}

/// For programs that will not run, and so need not be compiled.
ocl::ProgramTrials& no_trials() {
  static ocl::ProgramTrials trials([](const auto& /*work*/) {});
  return trials;
}

class CheckChooser {
 public:
  CheckChooser(const std::vector<Subject>& subjects, const Target& target)
      : subjects_(subjects), target_(target), chains_(subjects.size()), is_checked_(subjects.size()) {}

  std::vector<Check> choose() && {
    for (std::size_t type = 0; type < kCheckedTypes.size(); ++type) {
      for (std::size_t subject = 0; subject < subjects_.size(); ++subject) consider(subject, type);
    }
    // Running a chain that takes no type will tell why.
    for (std::size_t subject = 0; subject < subjects_.size(); ++subject) {
      if (!is_checked_[subject])
        checks_.push_back({.subject = subject, .shape = checked_shape(3, Depth::u8)});
    }
    // By then the programs that they share with the others have been compiled.
    checks_.insert(checks_.end(), last_.begin(), last_.end());
    return std::move(checks_);
  }

 private:
  void consider(std::size_t index, std::size_t type) {
    const Subject& subject = subjects_[index];
    Check check{.subject = index,
                .shape = checked_shape(kCheckedTypes.at(type).first, kCheckedTypes.at(type).second),
                .fused = subject.always_fused || type == 0};
    bool is_wanted = !is_checked_[index];
    try {
      if (!subject.own_check) is_wanted |= examine(check, type < kMainTypes);
    } catch (const UsageError&) {
      // It does not take this type.
      return;
    } catch (const std::exception&) {
      // Running it will tell why.
      is_wanted = type < kMainTypes;
    }
    if (!is_wanted) return;
    is_checked_[index] = true;
    checks_.push_back(std::move(check));
  }

  /// Whether the check is worth its time. Also adds its other forms.
  bool examine(Check& check, bool is_main_type) {
    ParsedChain& chain = chains_[check.subject];
    if (chain.empty()) chain = parse_chain(subjects_[check.subject].name);
    const SharedGraph unsurveyed = checked_graph(chain, check.shape);
    // With nothing to compare, one type shows that it runs.
    if (!unsurveyed->runs_on_cpu()) return false;
    const SharedGraph graph = surveyed_graph(unsurveyed);
    const Plan plan = make_plan(*graph, target_, {.fuse = check.fused});

    bool is_wanted = is_main_type;
    std::set<std::string> passes;
    const auto note = [&](std::string name, const std::vector<Source>& sources, Depth depth) {
      for (const Source& source : sources) {
        check.kernels.insert(source.name);
        name += " " + source.name;
      }
      is_wanted |= reached_.emplace(name, depth).second;
      return name;
    };
    for (const Pass& pass : plan.passes) {
      passes.insert(note(pass.kernel.name, pass.kernel.sources, pass.kernel_input.depth));
      for (const auto* points : {&pass.before, &pass.after}) {
        for (const FusedPoint& point : *points) {
          note("", {point.step.source}, point.input.depth);
          note("", point.step.preamble, point.input.depth);
        }
      }
    }
    if (!is_wanted) return false;

    if (!graph->wiring->carried.empty()) {
      last_.emplace_back(check).form = Check::Form::later_frame;
    } else if (graph == unsurveyed && !std::ranges::includes(batched_, passes) &&
               BatchPlan::make(graph, target_, {.fuse = check.fused}, no_trials())) {
      batched_.merge(passes);
      last_.emplace_back(check).form = Check::Form::batch;
    }
    return true;
  }

  const std::vector<Subject>& subjects_;
  Target target_;
  std::vector<ParsedChain> chains_;
  std::vector<bool> is_checked_;
  /// Kernels and points, by their names and files.
  std::set<std::pair<std::string, Depth>> reached_;
  std::set<std::string> batched_;
  std::vector<Check> checks_;
  std::vector<Check> last_;
};

CheckResult against_cpu(const SharedGraph& graph, const Ports& ports, ocl::Device& device,
                        const PlanOptions& options) {
  const Ports tuned = run_once(Backend::tuned, graph, ports, &device, options).ports;
  const Parity parity = check_parity(graph, tuned, device, options);
  if (!parity.wrong_columns.empty()) return {CheckResult::Status::wrong_pixels, parity.wrong_columns.front()};
  const auto was_compared = [](const std::optional<Difference>& node) { return node.has_value(); };
  if (!graph->runs_on_cpu() && std::ranges::none_of(parity.nodes, was_compared))
    return {CheckResult::Status::right, "it runs, and the CPU has nothing to compare it with"};
  Difference worst;
  for (const std::optional<Difference>& stage : parity.nodes) {
    if (stage && stage->max_levels > worst.max_levels) worst = *stage;
  }
  const bool blames_fusion = !parity.fusion_is_exact && worst.within_tolerance;
  return {parity.holds() ? CheckResult::Status::right : CheckResult::Status::wrong_pixels,
          blames_fusion ? "fused stages differ from separate ones" : difference_text(worst)};
}

/// With what the CPU carries over from the first.
CheckResult check_second_frame(const SharedGraph& first, ocl::Device& device, const PlanOptions& options) {
  const Shape& shape = first->input();
  History history;
  Ports ports = ports_for(*first, {checked_picture(shape)});
  history.lend(*first, ports);
  ports = run_once(Backend::cpu, first, ports).ports;
  history.remember(*first, ports, history.read(*first, ports.tallies));

  const auto second =
      std::make_shared<const Graph>(bind_graph(first->wiring, shape, {}, Phase::later_frames, first->facts));
  ports = ports_for(*second, {checked_picture(shape, 2)});
  history.lend(*second, ports);
  return against_cpu(second, ports, device, options);
}

CheckResult check_batch(const SharedGraph& graph, ocl::Device& device, const PlanOptions& options) {
  const Target target = target_of(device.info());
  ocl::TripSite site(device);
  const OnDevice here = [&](const auto& work) { work(site); };
  ocl::ProgramTrials trials(here);
  const auto plan = BatchPlan::make(graph, target, options, trials);
  std::vector<BatchItem> items;
  std::vector<Ports> alone;
  for (const unsigned seed : {1, 2}) {
    const cv::Mat& picture = checked_picture(graph->input(), seed);
    alone.push_back(run_once(Backend::tuned, graph, ports_for(*graph, {picture}), &device, options).ports);
    items.push_back({.plan = plan,
                     .fill = [&picture](cv::Mat& rows) { picture.copyTo(rows); },
                     .sinks = std::vector(graph->outputs.size(), BatchItem::Sink{.pixels = true})});
  }
  std::size_t agreeing = 0;
  const auto compare = [&](std::size_t index, const BatchOutcome& outcome) {
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    Ports batched{.tallies = outcome.tallies};
    for (const cv::Mat& image : outcome.images) batched.outputs.push_back({image});
    agreeing += same_results(*graph, batched, alone[index]) ? 1 : 0;
  };
  constexpr int kUnusedQuality = 90;
  ocl::Trip trip(nullptr, 0);
  run_batch(items, DeviceCodec(target, no_trials()), kUnusedQuality, trip, here, compare);
  if (agreeing == items.size()) return {CheckResult::Status::right, "the same as one image at a time"};
  return {CheckResult::Status::wrong_pixels, "a batch differs from one image at a time"};
}

}  // namespace

std::string_view to_string(CheckResult::Status status) {
  static constexpr std::array kNames{"right", "wrong pixels", "failed", "crashed",
                                     "hung",  "skipped",      "refused"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view to_string(Check::Form form) {
  static constexpr std::array kNames{"single", "later frame", "batch"};
  return kNames.at(static_cast<std::size_t>(form));
}

std::vector<Check> choose_checks(const std::vector<Subject>& subjects, const Target& target) {
  return CheckChooser(subjects, target).choose();
}

CheckResult run_check(const Subject& subject, const Check& check, ocl::Device& device, const Tuning& tuning) {
  const PlanOptions options{.fuse = check.fused, .tuning = tuning};
  bool is_users = false;
  try {
    if (subject.own_check) return subject.own_check(device, options);
    const SharedGraph graph = surveyed_graph(checked_graph(parse_chain(subject.name), check.shape));
    is_users = !graph->runs_on_cpu();
    if (check.form == Check::Form::batch) return check_batch(graph, device, options);
    if (check.form == Check::Form::later_frame) return check_second_frame(graph, device, options);
    return against_cpu(graph, ports_for(*graph, {checked_picture(check.shape)}), device, options);
  } catch (const UsageError& error) {
    return {CheckResult::Status::refused, error.what()};
  } catch (const ocl::BuildError& error) {
    return {is_users ? CheckResult::Status::refused : CheckResult::Status::failed, error.what()};
  } catch (const std::exception& error) {
    return {CheckResult::Status::failed, error.what()};
  }
}

}  // namespace cvocl::tools
