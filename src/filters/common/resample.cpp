#include "filters/common/resample.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <opencv2/imgproc.hpp>

#include "core/padding.hpp"
#include "filters/common/avx2.hpp"
#include "filters/common/bands.hpp"
#include "filters/common/crop_stage.hpp"
#include "filters/common/lines.hpp"
#include "filters/common/pick_pixels.hpp"
#include "filters/common/resize_bands.hpp"
#include "filters/common/resize_taps.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// The source columns that a work-group of kernels/geometry/resize/windows.cl holds in local memory.
constexpr int kPieceColumns = 512;
/// Longer windows would leave room for too few output pixels, or keep too few work-items busy.
constexpr int kMostTapsInPiece = kPieceColumns / 2;

constexpr int kMostTapsAtOnce = 9;

int outputs_per_piece(const ResizeTaps& taps) {
  constexpr int kWarp = 32;
  // A piece starts on a whole run, up to this far before its first window.
  constexpr int kLongestLead = 7;
  const int fitting = windows_within(taps.first, taps.weights.rows + kLongestLead, kPieceColumns);
  return fitting < taps.first.cols && fitting > 3 * kWarp ? fitting / kWarp * kWarp : fitting;
}

std::vector<int> nearest_indices(const ResizeAxis& axis, int start, int count) {
  std::vector<int> indices(count);
  for (int i = 0; i < count; ++i) indices[i] = std::min(cvFloor((start + i) * axis.stride()), axis.from - 1);
  return indices;
}

/// How kernels/geometry/resize/taps.cl sums.
enum class Arithmetic { floats, unfused_floats, fixed_point, whole_numbers, blocks };

Shape with_height(const Shape& image, int height) {
  return image.with_size({image.width, height});
}

/// Builds the passes of one resize.
struct Resampler {
  Shape input;
  Shape output;
  ResizeTaps across;
  ResizeTaps down;
  Arithmetic arithmetic = Arithmetic::floats;
  /// Whether the weights of zero only pad the taps, as all those outside the image then are.
  bool padded = false;
  /// Sums down use wide loads and sums across cannot, so those run on the image with fewer rows. A band keeps
  /// the whole image's order, on which the rounding depends.
  bool down_first = output.height <= input.height;
  /// Whether small windows are summed across first, in OpenCV's order, which is slower.
  bool rounds_as_opencv = false;

  [[nodiscard]] Steps steps() const {
    const int taps = std::max(across.weights.rows, down.weights.rows);
    if (rounds_as_opencv && across.weights.rows * down.weights.rows <= kMostTapsAtOnce)
      return {pass(true, true, true, true)};
    if (padded && taps <= kMostTapsInPiece) return {pass_in_pieces()};
    // Four taps are quicker summed at once than through an image of partial sums.
    if (taps == 2) return {pass(true, true, true, true)};
    return {pass(!down_first, down_first, true, false), pass(down_first, !down_first, false, true)};
  }

  [[nodiscard]] Band band(cv::Range rows) const {
    const cv::Range needed = down.reach(rows, input.height);
    Resampler part = *this;
    part.input = with_height(input, needed.size());
    part.output = with_height(output, rows.size());
    part.down.keep(rows.start, rows.size());
    part.down.first -= needed.start;
    return {needed, part.steps()};
  }

 private:
  void add_taps(KernelStep& step, const ResizeTaps& taps, const std::string& line, const std::string& macro,
                bool at_once) const {
    const bool fixed_point = arithmetic == Arithmetic::fixed_point || arithmetic == Arithmetic::whole_numbers;
    cv::Mat weights;
    taps.weights.convertTo(weights, fixed_point ? CV_32S : CV_32F, fixed_point ? kWeightParts : 1);
    step.arguments.push_back({"global const int* restrict", line + "s", Argument::Table{taps.first}});
    step.arguments.push_back({fixed_point ? "global const int* restrict" : "global const float* restrict",
                              line + "_weights", Argument::Table{weights}});
    // The count follows the image's size, which must not make new programs.
    step.arguments.push_back(Argument::integer(line + "_taps", weights.rows));
    step.defines[macro] = at_once && !padded ? "2" : line + "_taps";
  }

  [[nodiscard]] KernelStep pass(bool sums_across, bool sums_down, bool first, bool last) const {
    const cv::Size partial(sums_across ? output.width : input.width,
                           sums_down ? output.height : input.height);
    KernelStep step = gather_step("geometry/resize/resample.cl", input,
                                  last ? output : input.with_size(partial).with_depth(Depth::f32));
    step.sources.insert(step.sources.end() - 1, kernel_file("geometry/resize/taps.cl"));
    step.defines["FIRST"] = first ? "1" : "0";
    step.defines["LAST"] = last ? "1" : "0";
    if (sums_across) add_taps(step, across, "column", "TAPS_ACROSS", sums_down);
    if (sums_down) add_taps(step, down, "row", "TAPS_DOWN", sums_across);
    if (!sums_down) step.name += "_across";
    if (!sums_across) step.name += "_down";
    if (!sums_down) step.gpu_tiling = {1, 4, 64, 2};
    if (!sums_across) step.gpu_tiling = {4, 1, 32, 4};
    if (padded) step.defines["PADDED"] = "1";
    if (arithmetic == Arithmetic::unfused_floats) step.defines["UNFUSED"] = "1";
    if (arithmetic == Arithmetic::fixed_point) step.defines["FIXED_POINT"] = "1";
    if (arithmetic == Arithmetic::whole_numbers) step.defines["WHOLE_NUMBERS"] = "1";
    if (arithmetic == Arithmetic::blocks) {
      const std::array block{across.weights.rows, down.weights.rows};
      step.defines["BLOCKS"] = "1";
      step.arguments.push_back(Argument::scalar("int2", "block", block));
      step.arguments.push_back(Argument::scalar("int2", "whole_size", std::array{input.width, input.height}));
      step.arguments.push_back(
          Argument::real("reciprocal_area", 1.0F / static_cast<float>(block[0] * block[1])));
    }
    return step;
  }

  [[nodiscard]] KernelStep pass_in_pieces() const {
    KernelStep step = pass(true, true, true, true);
    step.name = "resample_windows";
    step.sources.back() = kernel_file("geometry/resize/windows.cl");
    step.defines["PIECE"] = std::to_string(kPieceColumns);
    // 4K RGB into a 640x640 box took 14.9 us on an H200, against 16.0 for 64 work-items of 8.
    step.gpu_tiling = step.cpu_tiling = {4, 1, 128, 1};
    step.local_bytes = [channels = input.channels](const Tiling& tiling) {
      return sizeof(float) * kPieceColumns * channels * tiling.group_y;
    };
    const int per_piece = outputs_per_piece(across);
    step.arguments.push_back(Argument::integer("per_piece", per_piece));
    step.extent = {divide_up(output.width, per_piece) * step.gpu_tiling.span * step.gpu_tiling.group_x,
                   output.height};
    return step;
  }
};

Step halve_step(const Shape& input, const Shape& output) {
  KernelStep step = gather_step("geometry/resize/halve.cl", input, output);
  // Whole 16-byte loads, and no more than three of them in a row.
  step.gpu_tiling = {(input.channels == 1 ? 8 : 4) / input.sample_bytes(), 1, 32, 4};
  step.cpu_tiling = {8 / input.sample_bytes(), 1, 64, 8};
  if (input.has_alpha() || input.sample_bytes() == 4) return step;
  return lines_or({.file = "halve.cl",
                   .output = output,
                   .column_bytes = 4 * input.pixel_bytes(),
                   .defines = {{"BORDER", "replicate"}}},
                  {step});
}

void resample(Stage& stage, Resampler resampler, cv::Rect kept) {
  resampler.output = resampler.output.with_size(kept.size());
  resampler.across.keep(kept.x, kept.width);
  resampler.down.keep(kept.y, kept.height);
  stage.steps = resampler.steps();
  stage.footprint = Footprint::in_bands([resampler](cv::Range rows) { return resampler.band(rows); });
}

/// Fills in the steps that give the `kept` ones of cv::resize's pixels, and how closely they do.
void plan_resize(Stage& stage, const Shape& input, const ResizeAxis& x, const ResizeAxis& y, cv::Rect kept,
                 int method) {
  const Shape scaled = input.with_size({x.to, y.to});
  const bool plain_bytes = input.depth == Depth::u8 && !input.has_alpha();
  bool exact = plain_bytes;
  if (method == cv::INTER_NEAREST) {
    exact = true;
    const std::vector<int> columns = nearest_indices(x, kept.x, kept.width);
    const std::vector<int> rows = nearest_indices(y, kept.y, kept.height);
    stage.steps = {pick_step(input, columns, rows)};
    stage.footprint = pick_footprint(input, columns, rows);
  } else if ((method == cv::INTER_AREA || method == cv::INTER_LINEAR) && x.block() == 2 && y.block() == 2) {
    const auto band = [input, scaled](cv::Range rows) {
      return Band{{2 * rows.start, std::min(2 * rows.end, input.height)},
                  {halve_step(input, with_height(scaled, rows.size()))}};
    };
    const Stage halves = then_in_bands(
        {.output = scaled, .footprint = Footprint::in_bands(band), .steps = {halve_step(input, scaled)}},
        crop_stage(scaled, kept));
    stage.steps = halves.steps;
    stage.footprint = halves.footprint;
  } else if (method == cv::INTER_AREA && x.zoom <= 1 && y.zoom <= 1) {
    // A block's sum must be a whole number that a float holds.
    exact = plain_bytes && x.block() > 0 && y.block() > 0 && 255.0 * x.block() * y.block() < 0x1p24;
    Resampler resampler{input,
                        scaled,
                        area_taps(x, exact),
                        area_taps(y, exact),
                        exact ? Arithmetic::blocks : Arithmetic::floats,
                        true};
    resampler.rounds_as_opencv = !exact && kept.size() == scaled.size();
    resample(stage, resampler, kept);
  } else {
    Resampler resampler{input, scaled, interpolating_taps(x, method, true),
                        interpolating_taps(y, method, false)};
    exact = plain_bytes && resampler.across.weights.rows == 2;
    if (exact) {
      resampler.arithmetic = Arithmetic::fixed_point;
    } else if (plain_bytes && method == cv::INTER_LANCZOS4) {
      resampler.arithmetic = Arithmetic::whole_numbers;
    } else if (plain_bytes) {
      for (ResizeTaps* taps : {&resampler.across, &resampler.down}) {
        for (float& weight : taps->weights)
          weight = static_cast<float>(cvRound(weight * kWeightParts) / kWeightParts);
      }
    }
    resample(stage, resampler, kept);
  }
  stage.tolerance = exact ? Tolerance::exact() : Tolerance::one_level();
}

}  // namespace

Stage resize_stage(const Shape& input, const Scaling& scaling, cv::Rect kept, int method) {
  if (scaling.size == input.size()) return crop_stage(input, kept);
  const OpenCvCall call = [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    const double factor = scaling.factor.value_or(0);
    cv::resize(src, dst, scaling.factor ? cv::Size() : scaling.size, factor, factor, method);
  };
  Stage stage{.output = input.with_size(scaling.size)};
  stage.opencv = method == cv::INTER_NEAREST ? call : premultiplied(input, input.depth, call);
  if (kept.size() != scaling.size) stage = then(stage, crop_stage(stage.output, kept));
  const auto axis = [&](int from, int to) {
    return ResizeAxis{from, to, scaling.factor.value_or(static_cast<double>(to) / from)};
  };
  const ResizeAxis x = axis(input.width, scaling.size.width);
  const ResizeAxis y = axis(input.height, scaling.size.height);
  plan_resize(stage, input, x, y, kept, method);
  if (method == cv::INTER_NEAREST) return stage;
  const BandCalls bands = resize_band_calls(input, x, y, kept, method);
  add_band_calls(stage, bands);
  // OpenCV has no vectors for these, and one band of all rows gives its pixels several times as fast.
  if (method == cv::INTER_AREA && x.zoom <= 1 && y.zoom <= 1 && input.depth == Depth::u8 &&
      !input.has_alpha() && (x.block() == 0 || y.block() == 0)) {
    stage.opencv = [stock = stage.opencv, own = bands({0, kept.height}, 0)](
                       cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
      (src.isMat() && has_avx2() ? own : stock)(src, dst, workspace);
    };
  }
  return stage;
}

void plan_float_windows(Stage& stage, const Shape& input, const ResizeWindows& across,
                        const ResizeWindows& down) {
  resample(
      stage,
      {input, stage.output, ResizeTaps(across), ResizeTaps(down), Arithmetic::unfused_floats, true, true},
      {{}, stage.output.size()});
}

KernelStep pick_step(const Shape& input, const std::vector<int>& across, const std::vector<int>& down,
                     bool transpose) {
  const cv::Size size(static_cast<int>(across.size()), static_cast<int>(down.size()));
  const bool same_columns =
      !transpose && std::ranges::all_of(across, [next = 0](int column) mutable { return column == next++; });
  const int span = (same_columns ? 16 : 4) / input.sample_bytes();
  return {.name = transpose      ? "transpose"
                  : same_columns ? "pick_rows"
                                 : "pick",
          .sources = {kernel_file("lib/unaligned.cl"), kernel_file("geometry/pick.cl")},
          .output = input.with_size(size),
          .defines = {{"TRANSPOSE", transpose ? "1" : "0"}, {"SAME_COLUMNS", same_columns ? "1" : "0"}},
          .arguments = {{"global const int* restrict", "across", Argument::Table{cv::Mat(across, true)}},
                        {"global const int* restrict", "down", Argument::Table{cv::Mat(down, true)}}},
          // A compact group uses all of each cache line that it reads down a column.
          .gpu_tiling = transpose ? Tiling{span, 1, 8, 32} : Tiling{span, same_columns ? 1 : 2, 32, 4},
          .cpu_tiling = transpose ? Tiling{4, 1, 16, 64} : Tiling{4, 1, 64, 8}};
}

Footprint pick_footprint(const Shape& input, std::vector<int> across, std::vector<int> down) {
  return Footprint::in_bands([input, columns = std::make_shared<const std::vector<int>>(std::move(across)),
                              down = std::move(down)](cv::Range rows) {
    std::vector<int> own(down.begin() + rows.start, down.begin() + rows.end);
    const auto [top, bottom] = std::ranges::minmax(own);
    for (int& row : own) row -= top;
    const auto call = [columns, own](cv::InputArray src, cv::OutputArray dst, Workspace&) {
      pick_pixels(src.getMat(), *columns, own, dst);
    };
    return Band{{top, bottom + 1}, {pick_step(input, *columns, own)}, call};
  });
}

}  // namespace cvocl
