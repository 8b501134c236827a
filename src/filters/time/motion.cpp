// Each pixel, smoothed over 3x3, remembers two looks: the background and a rival, each a 16-bit colour with a
// count of the frames that showed it. A pixel unlike its background moves, until the rival has lasted long
// enough to change places with it. So what passes leaves no trail, and what stops is forgotten without a
// ghost when it leaves. It is all integers, since one level's difference would grow from frame to frame.

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/float_pixels.hpp"
#include "filters/common/row_ranges.hpp"
#include "filters/common/scene_survey.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// The model is a gray image with this many samples for each pixel. The last is twice the rival's count, and
/// one more if the pixel moves.
constexpr int kModelSamples = 8;
/// The bin for no change of light, and how many bins would double it.
constexpr int kSteadyLight = kSceneBins / 2;
constexpr int kLightSteps = 2048;

/// A colour and its count.
using Look = cv::Vec4i;

/// The means of 3x3 pixels, for a stretch of each row in turn.
class Smoother {
 public:
  Smoother(const cv::Mat& frame, cv::Range columns, int first_row)
      : frame_(frame), columns_(columns), pixels_(columns.size() + 2), next_(first_row - 1) {
    read_row();
    read_row();
  }

  const std::vector<Look>& next_row() {
    read_row();
    for (std::size_t x = 0; x < means_.size(); ++x) {
      for (int c = 0; c < 3; ++c) means_[x][c] = (sums_[0][x][c] + sums_[1][x][c] + sums_[2][x][c]) / 9;
    }
    return means_;
  }

 private:
  void read_row() {
    const int y = std::clamp(next_++, 0, frame_.rows - 1);
    read_float_pixels(frame_, {columns_.start, y}, FloatPixels(pixels_).subspan(1, columns_.size()));
    pixels_.front() = float_pixel(frame_, {std::max(columns_.start - 1, 0), y});
    pixels_.back() = float_pixel(frame_, {std::min(columns_.end, frame_.cols - 1), y});
    std::rotate(sums_.begin(), sums_.begin() + 1, sums_.end());
    std::array<Look, 3> last;
    for (std::size_t x = 0; x < pixels_.size(); ++x) {
      last = {last[1], last[2]};
      for (int c = 0; c < 3; ++c) last[2][c] = cvRound(clamped_to_unit(pixels_[x][c]) * 65535);
      if (x >= 2) sums_[2][x - 2] = last[0] + last[1] + last[2];
    }
  }

  const cv::Mat& frame_;
  cv::Range columns_;
  std::vector<cv::Vec4f> pixels_;
  int next_;
  std::vector<Look> means_ = std::vector(columns_.size(), Look(0, 0, 0, 1));
  std::array<std::vector<Look>, 3> sums_{means_, means_, means_};
};

/// What holds for all pixels of a frame.
struct Rules {
  /// The most that a colour may change and stay the same look.
  int limit = 0;
  int hold = 0;
  /// Of the whole scene's light, in kLightSteps.
  int gain = 0;

  [[nodiscard]] Rules for_frame(const cv::Mat& frame, const cv::Mat& model) const {
    const cv::Vec3i medians = scene_medians(frame.size(), [&](cv::Point at) {
      const Look now = Smoother(frame, {at.x, at.x + 1}, at.y).next_row().front();
      const Look background = cv::Vec4w(model.ptr<ushort>(at.y, kModelSamples * at.x));
      const int light = background[0] + background[1] + background[2];
      const int change = (now[0] + now[1] + now[2] - light) * kLightSteps / (light + 1024);
      return cv::Vec3i(bin_of_amount(mean_gap(now, background) * (1.0F / 65535)), grain_bin(frame, at),
                       std::clamp(kSteadyLight + change, 0, kSceneBins - 1));
    });
    // Where most of the picture moves, the frame's own grain bounds the noise.
    const float noise = std::min(amount_of_bin(medians[0]), 0.75F * amount_of_bin(medians[1]));
    const bool is_gradual = medians[2] > 0 && medians[2] < kSceneBins - 1;
    return {std::max(limit, static_cast<int>(noise * (7 * 65535.0F))), hold,
            is_gradual ? medians[2] - kSteadyLight : 0};
  }

  [[nodiscard]] Look relit(const ushort* stored, int count) const {
    Look look(0, 0, 0, count);
    for (int c = 0; c < 3; ++c) look[c] = std::min(stored[c] + stored[c] * gain / kLightSteps, 65535);
    return look;
  }

  /// Takes `now` into the look, if it is like it.
  [[nodiscard]] bool sees_again(Look& look, const Look& now) const {
    const Look gap = now - look;
    if (look[3] == 0 || std::max({std::abs(gap[0]), std::abs(gap[1]), std::abs(gap[2])}) > limit)
      return false;
    for (int c = 0; c < 3; ++c) look[c] += look[3] < 3 ? gap[c] / 2 : gap[c] / 8;
    look[3] = std::min(look[3] + 1, 2 * hold);
    return true;
  }

  void learn(const Look& now, const ushort* before, ushort* after) const {
    Look background = relit(before, before[3]);
    Look rival = relit(before + 4, before[7] / 2);
    bool moves = false;
    if (background[3] == 0) {
      background = now;
    } else if (sees_again(background, now)) {
      rival[3] = std::max(rival[3] - 1, 0);
    } else {
      if (!sees_again(rival, now)) rival = now;
      // A background that was seen only briefly, as at the start, gives way sooner.
      moves = rival[3] <= std::min(hold, background[3]);
      if (!moves) std::swap(background, rival);
    }
    rival[3] = 2 * rival[3] + (moves ? 1 : 0);
    std::copy_n(background.val, 4, after);
    std::copy_n(rival.val, 4, after + 4);
  }
};

Stage learning_stage(const Args& args, const Shape& input) {
  const Shape output{kModelSamples * input.width, input.height, 1, Depth::u16, input.order};
  const Rules least{cvFloor(in_samples(std::min(args.real("level"), 255.0), output)), args.integer("hold")};
  const auto call = [=](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    dst.create(output.size(), output.cv_type());
    const cv::Mat frame = src.getMat();
    const cv::Mat old = workspace.images.at(FilterMemory::kName).getMat();
    cv::Mat model = dst.getMat();
    CV_Assert(old.size() == model.size());
    const Rules rules = least.for_frame(frame, old);
    in_row_ranges(frame.rows, 12 * frame.total(), [&](const cv::Range& rows) {
      Smoother smoother(frame, {0, frame.cols}, rows.start);
      for (int y = rows.start; y < rows.end; ++y) {
        const auto* before = old.ptr<ushort>(y);
        auto* after = model.ptr<ushort>(y);
        for (const Look& now : smoother.next_row()) {
          rules.learn(now, before, after);
          before += kModelSamples;
          after += kModelSamples;
        }
      }
    });
  };
  KernelStep learn =
      window_step("motion_learn", "time/motion/learn.cl", output, 1, sizeof(cv::Vec4w), 1,
                  {Argument::rows("model", FilterMemory::kName), scene_medians_argument(),
                   Argument::integer("least_change", least.limit), Argument::integer("hold", least.hold)});
  learn.sources.insert(learn.sources.begin() + 1,
                       {kernel_file("time/scene.cl"), kernel_file("time/motion/model.cl")});
  learn.extent = input.size();
  return {.output = output,
          .opencv = call,
          .steps = {scene_step("motion_scene", "time/motion/model.cl"), std::move(learn)},
          .operands = OperandAccess::anywhere};
}

/// Asking for 7 of 9 drops specks, and takes back the pixel that smoothing has added around a shape.
Stage mask_stage(const Args& /*args*/, const Shape& input) {
  const Shape output = input.with_channels(1).with_depth(Depth::u8);
  const auto call = [](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    const cv::Mat model = workspace.images.at(FilterMemory::kName).getMat();
    const auto marks = workspace.next();
    const auto counts = workspace.next();
    marks.create(src.size(), CV_8U);
    in_row_ranges(model.rows, src.total(), [&, to = marks.getMat()](const cv::Range& rows) {
      for (int y = rows.start; y < rows.end; ++y) {
        const auto* samples = model.ptr<ushort>(y);
        uchar* row = to.data + y * to.step[0];
        for (int x = 0; x < to.cols; ++x) row[x] = samples[kModelSamples * x + kModelSamples - 1] & 1;
      }
    });
    cv::boxFilter(marks, counts, CV_8U, {3, 3}, {-1, -1}, false, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
    cv::compare(counts, 7, dst, cv::CMP_GE);
  };
  KernelStep mask = window_step("motion", "time/motion/mask.cl", output, 1, sizeof(int), 4,
                                {Argument::rows("model", FilterMemory::kName)});
  mask.reads_image = false;
  return {.output = output, .opencv = call, .steps = {std::move(mask)}, .operands = OperandAccess::anywhere};
}

}  // namespace

Filter motion_filter() {
  return {.name = "motion",
          .help = "Makes a mask of what moves in a video, against a background that it learns.",
          .params = {Param::real("level", 0, 255, "The least change that counts; noise raises it")
                         .as_intensity()
                         .by_default("15"),
                     Param::integer("hold", 1, 10000, "The frames after which what has stopped is background")
                         .by_default("25")},
          .examples = {"motion"},
          .bind = mask_stage,
          .memory = FilterMemory{learning_stage}};
}

}  // namespace cvocl
