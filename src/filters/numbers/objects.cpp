#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/filter.hpp"
#include "filters/common/pixel_count.hpp"
#include "filters/common/survey.hpp"

namespace cvocl {
namespace {

/// A tally of objects is these, in rising order of their labels.
struct ObjectSums {
  long double label = 0;
  long double area = 0;
  /// The outermost pixels.
  long double left = HUGE_VALL;
  long double top = HUGE_VALL;
  long double right = 0;
  long double bottom = 0;
  long double sum_x = 0;
  long double sum_y = 0;
  /// Of the finite samples in each channel of `of`.
  std::array<long double, 4> sums{};
  std::array<long double, 4> counts{};

  void add(const ObjectSums& piece) {
    label = piece.label;
    area += piece.area;
    left = std::min(left, piece.left);
    top = std::min(top, piece.top);
    right = std::max(right, piece.right);
    bottom = std::max(bottom, piece.bottom);
    sum_x += piece.sum_x;
    sum_y += piece.sum_y;
    for (std::size_t c = 0; c < sums.size(); ++c) {
      sums[c] += piece.sums[c];
      counts[c] += piece.counts[c];
    }
  }
};

using ObjectsByLabel = std::map<std::int64_t, ObjectSums>;

Tally tally_of(const ObjectsByLabel& objects) {
  std::vector<ObjectSums> list;
  list.reserve(objects.size());
  for (const auto& entry : objects) list.push_back(entry.second);
  return repacked<long double>(list);
}

void merge_objects(Tally& total, const Tally& strip) {
  ObjectsByLabel objects;
  for (const Tally* tally : {&std::as_const(total), &strip}) {
    for (const ObjectSums& piece : repacked<ObjectSums>(*tally))
      objects[std::llround(piece.label)].add(piece);
  }
  total = tally_of(objects);
}

/// The pixels `columns` of row `y`, whose samples in `of` are `samples`.
ObjectSums object_run(int label, cv::Range columns, int y, const cv::Mat& samples) {
  ObjectSums run;
  run.label = label;
  run.area = columns.size();
  run.left = columns.start;
  run.right = columns.end - 1;
  run.top = run.bottom = y;
  run.sum_x = (run.left + run.right) * run.area / 2;
  run.sum_y = y * run.area;
  for (int c = 0; !samples.empty() && c < samples.channels(); ++c) {
    for (int x = columns.start; x < columns.end; ++x) {
      const float sample = samples.ptr<float>(0, x)[c];
      if (!std::isfinite(sample)) continue;
      run.sums[c] += sample;
      ++run.counts[c];
    }
  }
  return run;
}

/// OpenCV measures only the components that it has labelled itself. `of` may be empty.
Tally sum_objects(const cv::Mat& image, const cv::Mat& of, const Workspace& workspace) {
  const cv::Range rows = own_rows_of(image, workspace);
  ObjectsByLabel objects;
  cv::Mat labels;
  cv::Mat samples;
  for (int y = rows.start; y < rows.end; ++y) {
    image.row(y).convertTo(labels, CV_32S);
    if (!of.empty()) of.row(y).convertTo(samples, CV_32F);
    for (int start = 0, end = 0; start < image.cols; start = end) {
      const int label = *labels.ptr<int>(0, start);
      while (end < image.cols && *labels.ptr<int>(0, end) == label) ++end;
      if (label != 0) objects[label].add(object_run(label, {start, end}, workspace.first_row + y, samples));
    }
  }
  return tally_of(objects);
}

/// The table of kernels/numbers/objects.cl, with a record for each label below `labels`.
class ObjectTable {
 public:
  ObjectTable(std::size_t labels, const std::optional<Shape>& of)
      : labels_(labels),
        channels_(of ? of->channels : 0),
        sample_bytes_(of ? of->sample_bytes() : 1),
        channel_words_(has_floats() ? kPeak + 1 : 2),
        words_(kChannels + channels_ * channel_words_) {}

  [[nodiscard]] bool has_floats() const { return sample_bytes_ == 4; }
  [[nodiscard]] std::size_t bytes() const { return sizeof(std::uint32_t) * words_ * labels_; }

  [[nodiscard]] KernelStep kernel(bool find_peaks) const {
    KernelStep step{.name = "objects",
                    .sources = {kernel_file("numbers/objects.cl")},
                    .defines = {{"WORDS", std::to_string(words_)},
                                {"CHANNEL_WORDS", std::to_string(channel_words_)},
                                {"FRACTION_BITS", std::to_string(kFractionBits)},
                                {"FIND_PEAKS", find_peaks ? "1" : "0"},
                                {"OF_CHANNELS", std::to_string(channels_)},
                                {"OF_BYTES", std::to_string(sample_bytes_)}},
                    .arguments = {{"global uint*", "table", Argument::Scratch{0, bytes(), true}}},
                    .gpu_tiling = {4, 32, 32, 4},
                    .cpu_tiling = {4, 64, 16, 1}};
    if (channels_ > 0) {
      step.defines["HAS_OF"] = "1";
      step.arguments.push_back(Argument::rows("of", "of"));
    }
    return step;
  }

  [[nodiscard]] Tally read(std::span<const unsigned char> bytes) const {
    const auto words = repacked<std::uint32_t>(bytes);
    std::vector<ObjectSums> objects;
    for (std::size_t label = 1; label < labels_; ++label) {
      if (words[label * words_ + kArea] == 0) continue;
      objects.emplace_back(read_record(&words[label * words_])).label = label;
    }
    return repacked<long double>(objects);
  }

 private:
  enum { kArea, kLeft, kTop, kRight, kBottom, kSumX, kSumY = kSumX + 2, kChannels = kSumY + 2 };
  enum { kCount = 3, kPeak };
  /// A work-item adds up to 2^13 such numbers in 64 bits.
  static constexpr int kFractionBits = 48;

  /// The last word has the sign.
  static long double wide(const std::uint32_t* words, int count) {
    long double sum = static_cast<std::int32_t>(words[count - 1]);
    for (int i = count - 2; i >= 0; --i) sum = sum * 0x1p32L + words[i];
    return sum;
  }

  [[nodiscard]] ObjectSums read_record(const std::uint32_t* record) const {
    ObjectSums object;
    object.area = record[kArea];
    object.left = ~record[kLeft];
    object.top = ~record[kTop];
    object.right = record[kRight];
    object.bottom = record[kBottom];
    object.sum_x = wide(record + kSumX, 2);
    object.sum_y = wide(record + kSumY, 2);
    for (int c = 0; c < channels_; ++c) {
      const std::uint32_t* channel = record + kChannels + c * channel_words_;
      constexpr int kExponentBias = 127;
      object.sums[c] =
          has_floats()
              ? std::ldexp(wide(channel, 3), static_cast<int>(channel[kPeak]) - kExponentBias - kFractionBits)
              : wide(channel, 2);
      object.counts[c] = has_floats() ? channel[kCount] : object.area;
    }
    return object;
  }

  std::size_t labels_;
  int channels_;
  int sample_bytes_;
  int channel_words_;
  int words_;
};

Numbers object_row(const ObjectSums& object, const std::vector<ChannelColumn>& means, long double unit) {
  Numbers row;
  for (const long double value :
       {object.label, object.area, object.left, object.top, object.right - object.left + 1,
        object.bottom - object.top + 1, object.sum_x / object.area, object.sum_y / object.area}) {
    row.push_back({static_cast<double>(value)});
  }
  for (const ChannelColumn& mean : means) {
    const auto count = static_cast<double>(object.counts.at(mean.channel));
    row.push_back(
        {count == 0 ? std::nan("") : static_cast<double>(object.sums.at(mean.channel) / count * unit),
         count});
  }
  return row;
}

void require_labels(const Shape& input, const std::optional<Shape>& of) {
  if (!input.has_colour() && input.depth == Depth::f32) {
    throw UsageError(fmt::format(
        "the image is {}, and labels are 8-bit or 16-bit gray; for a mask put depth:8 first, and save 32-bit "
        "labels with 16 bits, since depth would merge them",
        to_string(input)));
  }
  if (input.has_colour()) {
    throw UsageError(
        fmt::format("the image is {}, and labels are 8-bit or 16-bit gray; put {} first", to_string(input),
                    input.depth == Depth::f32 ? "otsu,depth:8 or gray,depth:16" : "otsu or gray"));
  }
  if (of && of->size() != input.size()) {
    throw UsageError(
        fmt::format("the labels are {}x{} and of is {}x{}; resize or crop one to the other's size",
                    input.width, input.height, of->width, of->height));
  }
  require_countable(input);
}

Stage objects_stage(const Args& args, const Shape& input) {
  const std::optional<Shape> of = args.has("of") ? std::optional(args.images.at("of")) : std::nullopt;
  require_labels(input, of);
  const ObjectTable table(static_cast<std::size_t>(input.white()) + 1, of);
  const std::vector<ChannelColumn> means = of ? channel_columns("mean", *of) : std::vector<ChannelColumn>();
  const long double unit = of ? static_cast<long double>(args.white) / of->white() : 1;

  constexpr auto kNoTotal = Column::Total::none;
  Measurement measurement{
      .columns = {{"label", kNoTotal},
                  {"area"},
                  {"x", kNoTotal},
                  {"y", kNoTotal},
                  {"width"},
                  {"height"},
                  {"cx", kNoTotal},
                  {"cy", kNoTotal}},
      .of_objects = true,
      .rows =
          [means, unit](const Tally& tally) {
            std::vector<Numbers> rows;
            for (const ObjectSums& object : repacked<ObjectSums>(tally))
              rows.push_back(object_row(object, means, unit));
            return rows;
          },
      .merge = merge_objects,
      .bytes = table.bytes(),
      .from_device = [table](std::span<const unsigned char> bytes) { return table.read(bytes); }};
  for (const ChannelColumn& mean : means)
    measurement.columns.push_back({mean.name, Column::Total::mean_of_pixels, table.has_floats() ? 1e-6 : 0});

  Steps steps{table.kernel(false)};
  if (table.has_floats()) steps.insert(steps.begin(), table.kernel(true));
  const auto call = [has_of = of.has_value()](cv::InputArray src, cv::OutputArray, Workspace& workspace) {
    workspace.tallies.push_back(
        sum_objects(src.getMat(), has_of ? workspace.images.at("of").getMat() : cv::Mat(), workspace));
  };
  return {.output = input,
          .footprint = Footprint::same_row(),
          .opencv = call,
          .steps = std::move(steps),
          .cpu = {.one_thread = true},
          .measurements = {std::move(measurement)},
          .is_identity = true};
}

}  // namespace

Filter objects_filter() {
  return {.name = "objects",
          .help = "Gives the table a row for each label in a label map: its area, box and centre.",
          .params = {Param::image("of", "An image whose mean over each object is wanted too").or_absent()},
          .examples = {"gray,depth:8,objects", "gray,depth:16,objects:of=@in"},
          .bind = objects_stage,
          .role = Filter::Role::measure};
}

}  // namespace cvocl
