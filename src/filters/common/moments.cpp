#include "filters/common/moments.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace cvocl {
namespace {

/// The cells of kernels/numbers/measure/moments.cl: where each kind starts, or 0.
class MomentCells {
 public:
  MomentCells(const Shape& input, const WantedMoments& wanted)
      : floats_(input.depth == Depth::f32),
        centred_(floats_ && wanted.squares),
        values_(wanted.of_laplacian ? 1 : input.channels),
        nonzero_(take(wanted.nonzero, 1)),
        counts_(take(floats_, values_)),
        first_sum_(count_),
        sums_(take(wanted.sums, values_)),
        squares_(take(wanted.squares, values_)),
        first_greatest_(count_),
        ranges_(take(wanted.range || centred_, values_)) {}

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int rounds() const { return centred_ ? 2 : 1; }

  [[nodiscard]] Defines defines() const {
    Defines all;
    for (const auto& [name, number] : {std::pair("VALUES", values_),
                                       {"NONZERO", nonzero_},
                                       {"COUNTS", counts_},
                                       {"RANGES", ranges_},
                                       {"SUMS", sums_},
                                       {"SQUARES", squares_},
                                       {"FIRST_GREATEST", first_greatest_},
                                       {"FIRST_REAL", floats_ ? first_sum_ : first_greatest_}}) {
      all[name] = std::to_string(number);
    }
    return all;
  }

  /// Integers have a record for each part, and floats one for each round.
  [[nodiscard]] std::vector<Moments> read(const std::vector<std::uint64_t>& cells) const {
    std::vector<Moments> channels(values_);
    for (int value = 0; value < values_; ++value) {
      if (floats_) channels[value] = of_floats(cells.data(), value);
      for (std::size_t at = 0; !floats_ && at < cells.size(); at += count_)
        channels[value].add(of_integers(&cells[at], value));
    }
    return channels;
  }

 private:
  using Pair = std::array<std::uint32_t, 2>;
  using Reals = std::array<float, 2>;

  int take(bool needed, int cells) { return needed ? (count_ += cells) - cells : 0; }

  [[nodiscard]] Moments of_integers(const std::uint64_t* record, int value) const {
    Moments moments;
    moments.count = moments.pixels = record[0];
    if (nonzero_ != 0) moments.nonzero = record[nonzero_];
    if (sums_ != 0) moments.sum = moments.offsets = static_cast<std::int64_t>(record[sums_ + value]);
    if (squares_ != 0) moments.squares = record[squares_ + value];
    if (ranges_ != 0) {
      const auto [least, greatest] = std::bit_cast<Pair>(record[ranges_ + value]);
      moments.least = ~least;
      moments.greatest = greatest;
    }
    return moments;
  }

  [[nodiscard]] Moments of_floats(const std::uint64_t* record, int value) const {
    constexpr long double kSumScale = 0x1p-32;
    const auto real = [](std::uint64_t cell) {
      const auto [rounded, lost] = std::bit_cast<Reals>(cell);
      return static_cast<long double>(rounded) + lost;
    };
    const auto from_order = [](std::uint32_t order) {
      return std::bit_cast<float>(order >= 0x80000000 ? order ^ 0x80000000 : ~order);
    };
    Moments moments;
    moments.pixels = record[0];
    moments.count = record[counts_ + value];
    if (nonzero_ != 0) moments.nonzero = record[nonzero_];
    if (moments.count == 0) return moments;
    if (sums_ != 0) moments.sum = real(record[sums_ + value]) / kSumScale;
    if (ranges_ != 0) {
      const auto [least, greatest] = std::bit_cast<Pair>(record[ranges_ + value]);
      moments.least = from_order(~least);
      moments.greatest = from_order(greatest);
    }
    if (centred_) {
      const std::uint64_t* second = record + count_;
      const auto [centre, scale] = std::bit_cast<Reals>(second[ranges_ + value]);
      moments.centre = static_cast<long double>(centre) / scale;
      moments.offsets = real(second[sums_ + value]) / scale;
      moments.squares = real(second[squares_ + value]) / scale / scale;
    }
    return moments;
  }

  int count_ = 1;
  bool floats_;
  bool centred_;
  int values_;
  int nonzero_;
  int counts_;
  int first_sum_;
  int sums_;
  int squares_;
  int first_greatest_;
  int ranges_;
};

void merge_moments(Tally& total, const Tally& strip) {
  const auto more = repacked<Moments>(strip);
  auto channels = repacked<Moments>(total);
  channels.resize(more.size());
  for (std::size_t c = 0; c < more.size(); ++c) channels[c].add(more[c]);
  total = repacked<long double>(channels);
}

}  // namespace

void Moments::add(const Moments& other) {
  if (count == 0) centre = other.centre;
  const Moments moved = other.about(centre);
  count += other.count;
  sum += other.sum;
  offsets += moved.offsets;
  squares += moved.squares;
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  pixels += other.pixels;
  nonzero += other.nonzero;
}

Moments Moments::about(long double new_centre) const {
  const long double shift = new_centre - centre;
  Moments moved = *this;
  moved.centre = new_centre;
  moved.offsets -= shift * count;
  moved.squares -= shift * (offsets + moved.offsets);
  return moved;
}

long double Moments::variance() const {
  // Moving by a whole number keeps the sums of integers exact.
  const Moments near = about(centre + std::round(offsets / count));
  const long double rest = near.offsets / count;
  return std::max(near.squares / count - rest * rest, 0.0L);
}

Survey moments_survey(const Shape& input, const WantedMoments& wanted, int slot) {
  const MomentCells cells(input, wanted);
  // Short records come back as they are, which saves a launch. The squares of a 16-bit Laplacian must: their
  // total may not fit a cell.
  const bool folds = input.depth == Depth::f32 || cells.count() > 7;
  const int most_parts = folds ? 1024 : 256;
  const int parts =
      static_cast<int>(std::clamp<double>(cv::Size2d(input.size()).area() / 4096, 1, most_parts));
  const std::size_t record_bytes = sizeof(std::uint64_t) * cells.count();
  const Argument::Scratch of_parts{slot, record_bytes * parts};
  const Argument::Scratch of_rounds{slot + 1, record_bytes * cells.rounds()};
  const Argument records{"global ulong*", "records", of_parts};
  const Argument totals{"global ulong*", "totals", of_rounds};

  Survey survey;
  for (int round = 0; round < cells.rounds(); ++round) {
    Defines defines = cells.defines();
    defines["OF_LAPLACIAN"] = wanted.of_laplacian ? "1" : "0";
    std::vector arguments{records};
    if (round == 1) {
      defines["SECOND_ROUND"] = "1";
      arguments.push_back(totals);
    }
    KernelStep sweep =
        reducing_kernel(wanted.of_laplacian ? "measure-sharpness" : "measure-moments", "moments.cl", parts,
                        cells.count(), std::move(defines), std::move(arguments));
    sweep.gpu_tiling = {16 / input.sample_bytes(), 1, folds ? 128 : 512, 1};
    sweep.cpu_tiling.span = 8 / input.sample_bytes();
    survey.steps.emplace_back(std::move(sweep));
    if (!folds) break;
    KernelStep fold = reducing_kernel("measure-fold", "fold.cl", parts, cells.count(), cells.defines(),
                                      {records, totals, Argument::integer("which", round)});
    fold.reads_image = false;
    fold.extent = cv::Size(1, 1);
    fold.gpu_tiling.group_x = 256;
    survey.steps.emplace_back(std::move(fold));
  }

  survey.opencv = [input, wanted](cv::InputArray src, Workspace& workspace) {
    return repacked<long double>(opencv_moments(src, input, wanted, workspace));
  };
  const Argument::Scratch& result = folds ? of_rounds : of_parts;
  survey.measurement = {.merge = merge_moments,
                        .slot = result.slot,
                        .bytes = result.bytes,
                        .from_device = [cells](std::span<const unsigned char> bytes) {
                          return repacked<long double>(cells.read(repacked<std::uint64_t>(bytes)));
                        }};
  return survey;
}

}  // namespace cvocl
