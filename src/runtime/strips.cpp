#include "runtime/strips.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <numeric>

#include "core/error.hpp"
#include "ocl/device.hpp"
#include "plan/buffers.hpp"
#include "plan/parameters.hpp"

namespace cvocl {
namespace {

/// OpenCV does not say what it allocates. Two float images a stage cover its separable filters and gradients.
std::vector<std::size_t> umat_buffers(std::span<const Stage> stages) {
  std::vector<std::size_t> buffers{stages.front().input.bytes()};
  for (const Stage& stage : stages) {
    buffers.push_back(stage.output.bytes());
    buffers.insert(buffers.end(), 2, stage.input.with_depth(Depth::f32).bytes());
  }
  return buffers;
}

/// With the tables, which may be whole pictures that a user's kernel takes.
std::vector<std::size_t> tuned_buffers(const Plan& plan) {
  std::vector<std::size_t> buffers = plan_buffers(plan).bytes;
  for (const Pass& pass : plan.passes) {
    for (const Parameter& parameter : parameters_of(pass)) {
      if (const auto* table = std::get_if<Argument::Table>(&parameter.argument->value)) {
        buffers.push_back(table->values.total() * table->values.elemSize());
      }
    }
  }
  return buffers;
}

bool is_local(const Stage& stage) {
  return stage.footprint.halo && stage.input.height == stage.output.height;
}

std::vector<Stage> bind_section(const ParsedChain& chain, const Section& section, const Shape& input) {
  const auto first = chain.begin() + section.first_stage;
  return bind_chain(ParsedChain(first, first + section.stage_count),
                    input.with_size({input.width, section.strip_height}));
}

class SectionPlanner {
 public:
  SectionPlanner(const ParsedChain& chain, const Shape& input, Backend backend, const Target& target,
                 const PlanOptions& options, const MemoryLimits& limits)
      : chain_(chain),
        stages_(bind_chain(chain, input)),
        backend_(backend),
        target_(target),
        options_(options),
        limits_(limits) {
    // OpenCV's kernels address a buffer with 32-bit offsets.
    if (backend == Backend::umat) limits_.allocation = std::min<std::size_t>(limits.allocation, INT_MAX);
  }

  std::vector<Section> plan() {
    const int count = static_cast<int>(stages_.size());
    if (const Section all = whole(0, count); !is_large(all) && fits(stages_)) return {all};
    for (int first = 0; first < count;) {
      int end = first + 1;
      while (end < count && is_local(stages_[first]) && is_local(stages_[end])) ++end;
      add(whole(first, end - first));
      first = end;
    }
    return sections_;
  }

 private:
  [[nodiscard]] Section whole(int first, int count) const {
    return {first, count, backend_, stages_[first].input.height};
  }
  [[nodiscard]] std::span<const Stage> stages_of(const Section& section) const {
    return std::span(stages_).subspan(section.first_stage, section.stage_count);
  }
  [[nodiscard]] std::size_t largest_image(const Section& section) const {
    std::size_t bytes = 0;
    for (const Stage& stage : stages_of(section))
      bytes = std::max({bytes, stage.input.bytes(), stage.output.bytes()});
    return bytes;
  }
  [[nodiscard]] bool is_large(const Section& section) const {
    return largest_image(section) > limits_.large_image;
  }
  [[nodiscard]] bool fits(std::span<const Stage> stages) const {
    const MemoryNeed need = device_memory_need(backend_, stages, target_, options_);
    return need.total <= limits_.total && need.allocation <= limits_.allocation;
  }

  /// The tallest strips that fit, if any do.
  [[nodiscard]] std::optional<Section> in_strips(Section section) const {
    const Shape& input = stages_[section.first_stage].input;
    for (const Stage& stage : stages_of(section)) section.margin += *stage.footprint.halo;
    int least = std::min(input.height, 2 * section.margin + 1);
    int most = input.height;
    if (is_large(section)) {
      // Small beside the image even when a stage keeps several float copies, and still mostly useful rows.
      const auto rows = static_cast<int>(limits_.large_image / 32 * input.height / largest_image(section));
      most = std::clamp(std::max(rows, 8 * section.margin), least, most);
    }
    const auto fits_at = [&](int height) {
      section.strip_height = height;
      return fits(bind_section(chain_, section, input));
    };
    if (fits_at(most)) return section;
    if (!fits_at(least)) return std::nullopt;
    while (most - least > 1) {
      const int middle = std::midpoint(least, most);
      (fits_at(middle) ? least : most) = middle;
    }
    section.strip_height = least;
    return section;
  }

  void add(Section section) {
    const Stage& stage = stages_[section.first_stage];
    if (!is_local(stage)) {
      if (fits(stages_of(section))) return sections_.push_back(section);
    } else if (const std::optional<Section> strips = in_strips(section)) {
      return sections_.push_back(*strips);
    } else if (section.stage_count > 1) {
      // Alone, each stage has a narrower margin and fewer buffers.
      for (int i = 0; i < section.stage_count; ++i) add(whole(section.first_stage + i, 1));
      return;
    }
    if (!stage.opencv) refuse(stage);
    section.backend = Backend::cpu;
    sections_.push_back(section);
  }

  [[noreturn]] void refuse(const Stage& stage) const {
    const MemoryNeed need = device_memory_need(backend_, {&stage, 1}, target_, options_);
    const bool in_total = need.total > limits_.total;
    throw DeviceError(fmt::format(
        "{} needs {:.3g} MiB of device memory{} for {}, over the limit of {:.3g} MiB, and {}", stage.name,
        (in_total ? need.total : need.allocation) / 0x1p20, in_total ? "" : " in one buffer",
        to_string(stage.input), (in_total ? limits_.total : limits_.allocation) / 0x1p20,
        is_local(stage)
            ? "even its thinnest strip does not fit; raise --max-device-memory"
            : "cannot run in strips since its reach is unknown; declare it with \"// @radius N\", raise "
              "--max-device-memory, or resize first"));
  }

  const ParsedChain& chain_;
  std::vector<Stage> stages_;
  Backend backend_;
  const Target& target_;
  const PlanOptions& options_;
  MemoryLimits limits_;
  std::vector<Section> sections_;
};

}  // namespace

MemoryNeed device_memory_need(Backend backend, std::span<const Stage> stages, const Target& target,
                              const PlanOptions& options) {
  if (backend == Backend::cpu) return {};
  const std::vector<std::size_t> buffers =
      backend == Backend::tuned ? tuned_buffers(make_plan(stages, target, options)) : umat_buffers(stages);
  return {std::reduce(buffers.begin(), buffers.end()), std::ranges::max(buffers)};
}

std::vector<Section> plan_sections(const ParsedChain& chain, const Shape& input, Backend backend,
                                   const Target& target, const PlanOptions& options,
                                   const MemoryLimits& limits) {
  return SectionPlanner(chain, input, backend, target, options, limits).plan();
}

StripExecutor::StripExecutor(ParsedChain chain, const Shape& input, Backend backend, ocl::Device* device,
                             PlanOptions options, const MemoryLimits& limits)
    : chain_(std::move(chain)),
      stages_(bind_chain(chain_, input)),
      device_(device),
      options_(std::move(options)),
      sections_(plan_sections(chain_, input, backend,
                              device != nullptr ? target_of(device->info()) : Target{}, options_, limits)) {
  for (const Section& section : sections_) {
    execution_.stages.insert(execution_.stages.end(), section.stage_count,
                             section.backend == Backend::cpu ? RanOn::cpu : RanOn::device);
    if (section.backend == backend) continue;
    const Stage& stage = stages_[section.first_stage];
    execution_.notes.push_back(
        fmt::format("{} ran on the CPU: {}", stage.name,
                    is_local(stage) ? "even its thinnest strip does not fit the device's memory"
                                    : "it needs the whole image, which does not fit the device's memory"));
  }
}

const Execution& StripExecutor::run(const cv::Mat& input, cv::Mat& output, FrameTime time,
                                    const RowsDone& rows_done) {
  cv::Mat current = input;
  for (const Section& section : sections_) {
    cv::Mat between;
    const bool first = &section == &sections_.front();
    if (sections_.size() > 1) executor_.reset();
    run_section(section, current, &section == &sections_.back() ? output : between, time,
                first ? rows_done : RowsDone{});
    current = between;
  }
  observed_ = true;
  return execution_;
}

void StripExecutor::run_section(const Section& section, const cv::Mat& input, cv::Mat& output, FrameTime time,
                                const RowsDone& rows_done) {
  const int height = section.strip_height;
  if (!executor_) {
    executor_ =
        make_executor(section.backend, bind_section(chain_, section, stages_[section.first_stage].input),
                      device_, options_);
  }
  if (height == input.rows) {
    executor_->run(input, output, {time});
  } else {
    const Shape& result = stages_[section.first_stage + section.stage_count - 1].output;
    output.create(result.size(), result.cv_type());
    cv::Mat computed;
    int strips = 0;
    for (int done = 0; done < input.rows; ++strips) {
      // All strips have one height, so that one set of buffers serves; the last one starts earlier.
      const int top = std::clamp(done - section.margin, 0, input.rows - height);
      const int end = top + height == input.rows ? input.rows : top + height - section.margin;
      if (rows_done) rows_done(top);
      // Not a view, since OpenCV would read past its edges and take other code paths.
      const cv::Mat strip(height, input.cols, input.type(), const_cast<uchar*>(input.ptr(top)), input.step);
      executor_->run(strip, computed, {time, top, input.rows});
      computed.rowRange(done - top, end - top).copyTo(output.rowRange(done, end));
      done = end;
    }
    execution_.strips = std::max(execution_.strips, strips);
  }
  // Only stock OpenCV moves work to the CPU unasked, and it decides by shape, so one look is enough.
  if (section.backend == Backend::umat && !observed_) {
    std::ranges::copy(executor_->observe(), execution_.stages.begin() + section.first_stage);
  }
}

}  // namespace cvocl
