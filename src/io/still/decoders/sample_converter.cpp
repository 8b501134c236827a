#include "io/still/decoders/sample_converter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "io/still/decoders/decoder.hpp"

namespace cvocl {
namespace {

using Kind = SampleType::Kind;

template <class Number>
Number number_at(const unsigned char* row, std::size_t index, bool is_swapped) {
  std::array<unsigned char, sizeof(Number)> bytes{};
  std::memcpy(bytes.data(), row + index * sizeof(Number), sizeof(Number));
  if (is_swapped) std::ranges::reverse(bytes);
  return std::bit_cast<Number>(bytes);
}

std::uint64_t packed_at(const unsigned char* row, std::size_t index, int bits) {
  const std::size_t end = (index + 1) * bits;
  std::uint64_t number = 0;
  for (std::size_t byte = index * bits / 8; byte * 8 < end; ++byte) number = number << 8 | row[byte];
  return number >> (-end % 8) & ((std::uint64_t{1} << bits) - 1);
}

double half_as_double(std::uint16_t half) {
  const int exponent = half >> 10 & 31;
  const int fraction = half & 1023;
  const double special = fraction == 0 ? INFINITY : NAN;
  const double magnitude = exponent == 31  ? special
                           : exponent == 0 ? fraction * 0x1p-24
                                           : (fraction + 1024) * 0x1p-25 * (1 << exponent);
  return half >= 0x8000 ? -magnitude : magnitude;
}

void load_samples(const SampleType& type, const unsigned char* row, SampleRun in, double* values,
                  std::size_t count) {
  const auto each = [&](const auto& value_at) {
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<double>(value_at(in.first + i * in.step));
  };
  const auto each_of = [&]<class Number>(Number) {
    each([&](std::size_t at) { return number_at<Number>(row, at, type.is_swapped); });
  };
  const bool is_signed = type.kind == Kind::signed_integer;
  if (type.kind == Kind::real) {
    if (type.bits == 32) return each_of(float{});
    if (type.bits == 64) return each_of(double{});
    return each(
        [&](std::size_t at) { return half_as_double(number_at<std::uint16_t>(row, at, type.is_swapped)); });
  }
  if (type.bits == 16) return is_signed ? each_of(std::int16_t{}) : each_of(std::uint16_t{});
  if (type.bits == 32) return is_signed ? each_of(std::int32_t{}) : each_of(std::uint32_t{});
  if (type.bits == 64) return is_signed ? each_of(std::int64_t{}) : each_of(std::uint64_t{});
  const bool is_reversed = type.bits == 24 && (std::endian::native == std::endian::little) != type.is_swapped;
  const std::int64_t sign = is_signed ? std::int64_t{1} << (type.bits - 1) : 0;
  each([&](std::size_t at) {
    std::uint64_t bits = packed_at(row, at, type.bits);
    if (is_reversed) bits = (bits & 0xFF) << 16 | (bits & 0xFF00) | bits >> 16;
    return (static_cast<std::int64_t>(bits) ^ sign) - sign;
  });
}

}  // namespace

bool SampleType::is_readable() const {
  return bits == 64 || (kind == Kind::real ? bits == 16 || bits == 32 : bits >= 1 && bits <= 32);
}

std::string SampleType::name() const {
  return fmt::format("{}-bit {}", bits,
                     kind == Kind::real             ? "floats"
                     : kind == Kind::signed_integer ? "signed integers"
                                                    : "integers");
}

SampleConverter::SampleConverter(const SampleType& type, bool as_labels) : type_(type) {
  using enum StoredSamples::Type;
  const bool is_signed = type.kind == Kind::signed_integer;
  const double levels = std::ldexp(1, type.bits);
  if (as_labels) {
    depth_ = Depth::i32;
  } else if (type.kind != Kind::real && type.bits <= 16) {
    depth_ = type.bits <= 8 ? Depth::u8 : Depth::u16;
    const double full = Shape{.depth = depth_}.white();
    const double white = type.white.value_or(levels - 1);
    scale_ = is_signed ? 1 : full / white;
    offset_ = is_signed ? (full + 1) / 2 : 0;
    if (is_signed || white != full) white_ = is_signed ? NAN : white;
    if (is_signed) stored_ = depth_ == Depth::u8 ? i8 : i16;
    fill_byte_table();
  } else if (type.kind == Kind::unsigned_integer && type.bits <= 32) {
    // A power of two, by which floats are divided exactly.
    white_ = type.white.value_or(levels);
    scale_ = 1 / *white_;
  }
}

void SampleConverter::fill_byte_table() {
  if (depth_ != Depth::u8) return;
  const int levels = 1 << type_.bits;
  const int sign = type_.kind == Kind::signed_integer ? levels / 2 : 0;
  std::array<double, 256> values{};
  for (int bits = 0; bits < levels; ++bits) values[bits] = (bits ^ sign) - sign;
  store(values.data(), byte_table_.data(), {}, levels);
}

SampleConverter SampleConverter::inverted() const {
  SampleConverter other = *this;
  if (depth_ == Depth::i32) return other;
  other.scale_ = -scale_;
  other.offset_ = Shape{.depth = depth_}.white() - offset_;
  other.fill_byte_table();
  return other;
}

SampleConverter SampleConverter::looking_up(std::vector<std::uint16_t> table) const {
  SampleConverter other = *this;
  other.table_ = std::move(table);
  other.white_.reset();
  other.fill_byte_table();
  return other;
}

bool SampleConverter::copies() const {
  const Kind kind = depth_ == Depth::f32   ? Kind::real
                    : depth_ == Depth::i32 ? Kind::signed_integer
                                           : Kind::unsigned_integer;
  return type_.kind == kind && type_.bits == 8 * Shape{.depth = depth_}.sample_bytes() &&
         (!type_.is_swapped || type_.bits == 8) && scale_ == 1 && offset_ == 0 && table_.empty();
}

SampleLoss SampleConverter::store(const double* values, unsigned char* to, SampleRun out,
                                  std::size_t count) const {
  bool is_exact = true;
  const auto each = [&]<class Sample>(Sample*, const auto& sample_of) {
    Sample* samples = reinterpret_cast<Sample*>(to) + out.first;
    for (std::size_t i = 0; i < count; ++i) samples[i * out.step] = static_cast<Sample>(sample_of(values[i]));
  };
  const double full = depth_ == Depth::u8 ? UINT8_MAX : UINT16_MAX;
  const auto level = [&](double value) -> double {
    return table_.empty() ? std::clamp(value * scale_ + offset_, 0.0, full) + 0.5
                          : table_[static_cast<std::uint16_t>(value) % table_.size()];
  };
  if (depth_ == Depth::u8) each(to, level);
  if (depth_ == Depth::u16) each(static_cast<std::uint16_t*>(nullptr), level);
  if (depth_ == Depth::f32) {
    each(static_cast<float*>(nullptr), [&](double value) {
      is_exact &= static_cast<float>(value) == value || std::isnan(value);
      return value * scale_ + offset_;
    });
  }
  if (depth_ == Depth::i32) {
    each(static_cast<std::int32_t*>(nullptr), [&](double value) {
      const int label = value >= INT32_MIN && value <= INT32_MAX ? static_cast<int>(value) : 0;
      is_exact &= label == value;
      return label;
    });
  }
  return is_exact ? SampleLoss::none : depth_ == Depth::i32 ? SampleLoss::no_label : SampleLoss::rounded;
}

SampleLoss SampleConverter::convert(const unsigned char* from, SampleRun in, unsigned char* to, SampleRun out,
                                    std::size_t count) const {
  const int bits = type_.bits;
  if (in.step == 1 && out.step == 1 && copies()) {
    std::memcpy(to + out.first * bits / 8, from + in.first * bits / 8, count * bits / 8);
  } else if (depth_ == Depth::u8 && bits == 8) {
    for (std::size_t i = 0; i < count; ++i)
      to[out.first + i * out.step] = byte_table_[from[in.first + i * in.step]];
  } else if (depth_ == Depth::u8 && 8 % bits == 0) {
    for (std::size_t i = 0, bit = in.first * bits; i < count; ++i, bit += in.step * bits)
      to[out.first + i * out.step] = byte_table_[from[bit / 8] >> (8 - bits - bit % 8) & ((1 << bits) - 1)];
  } else if (depth_ == Depth::u16 && bits == 16 && scale_ == 1 && table_.empty()) {
    auto* words = reinterpret_cast<std::uint16_t*>(to) + out.first;
    const auto shift = static_cast<std::uint16_t>(offset_);
    const bool is_swapped = type_.is_swapped;
    for (std::size_t i = 0; i < count; ++i)
      words[i * out.step] = number_at<std::uint16_t>(from, in.first + i * in.step, is_swapped) + shift;
  } else {
    SampleLoss loss = SampleLoss::none;
    std::array<double, 256> values{};
    for (std::size_t done = 0; done < count; done += values.size()) {
      const std::size_t more = std::min(values.size(), count - done);
      load_samples(type_, from, {in.first + done * in.step, in.step}, values.data(), more);
      loss = std::max(loss, store(values.data(), to, {out.first + done * out.step, out.step}, more));
    }
    return loss;
  }
  return SampleLoss::none;
}

void report(SampleLoss loss, const SampleType& type, Reading& reading) {
  if (loss == SampleLoss::no_label) {
    reading.refuse(
        fmt::format("--labels takes whole numbers up to 2,147,483,647, and some of its {} are others; number "
                    "them anew, or leave the option out",
                    type.name()));
  }
  if (loss == SampleLoss::rounded) {
    reading.warn(fmt::format("its {} are rounded to 32-bit floats, which hold 7 digits{}", type.name(),
                             type.kind == Kind::real ? "" : "; --labels keeps IDs exact"));
  }
}

}  // namespace cvocl
