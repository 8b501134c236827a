#include "io/still/decoders/npy_decoder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "io/still/decoders/array_page.hpp"
#include "io/still/decoders/byte_cursor.hpp"

namespace cvocl {
namespace {

/// The header is a Python dictionary. This is its text from a key's value on.
std::string_view npy_value(std::string_view header, std::string_view key) {
  const std::size_t at = header.find_first_not_of("'\": ", header.find(':', header.find(key)));
  if (at == std::string_view::npos) throw DamagedFile(fmt::format("its header has no {}", key));
  return header.substr(at);
}

SampleType npy_type(std::string_view header, const InputFile& file) {
  const std::string_view value = npy_value(header, "descr");
  const std::string name(value.substr(0, value.find_first_of("'\"")));
  const std::size_t at = std::min(name.find_first_not_of("<>|="), name.size());
  const char kind = name[at];
  const long bytes = at < name.size() ? std::strtol(&name[at + 1], nullptr, 10) : 0;
  using enum SampleType::Kind;
  SampleType type{kind == 'f'   ? real
                  : kind == 'i' ? signed_integer
                                : unsigned_integer,
                  static_cast<int>(8 * std::clamp(bytes, 0L, 32L)),
                  name.starts_with(std::endian::native == std::endian::little ? '>' : '<')};
  // Wide integers in an array are numbers, and not shares of white.
  if (kind == 'b' || type.bits >= 32) type.white = 1;
  if (std::string_view("biuf").find(kind) != std::string_view::npos && type.is_readable()) return type;
  const std::string what = kind == 'c'   ? "complex numbers"
                           : kind == 'f' ? type.name()
                           : kind == 'O' ? "Python objects"
                           : kind == '[' ? "records"
                                         : "texts, dates or raw bytes";
  file.refuse(fmt::format("its elements are {}; save it as integers or floats, with astype", what));
}

std::vector<std::uint64_t> npy_shape(std::string_view header) {
  std::string_view text = npy_value(header, "shape");
  text = text.substr(0, text.find(')'));
  std::vector<std::uint64_t> sizes;
  for (std::size_t at = 0; (at = text.find_first_of("0123456789-", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(&text[at], text.data() + text.size(), sizes.emplace_back());
    if (error != std::errc()) throw DamagedFile("its shape is no list of sizes");
    at = end - text.data();
  }
  return sizes;
}

/// A letter for each axis: N for pages, then H, W and C. Warns where another reading is likely too.
std::string npy_axes(const std::vector<std::uint64_t>& sizes, Reading& reading) {
  const std::string shape = fmt::format("({})", fmt::join(sizes, ", "));
  const auto doubting = [&](std::string axes, std::string_view meaning, std::string_view other) {
    reading.warn(fmt::format("its shape {} is ambiguous, and is read as {}; {}", shape, meaning, other));
    return axes;
  };
  constexpr std::string_view kForPages = "for gray pages, add a last axis of 1";
  if (sizes.size() == 2) return "HW";
  if (sizes.size() == 3) {
    constexpr std::uint64_t kMostLikelyChannels = 32;
    const std::uint64_t shorter = std::min(sizes[0], sizes[1]);
    if (sizes[2] == 1 || (sizes[2] <= 4 && shorter > 4)) return "HWC";
    if (sizes[2] <= 4 || (sizes[2] <= kMostLikelyChannels && 4 * sizes[2] <= shorter))
      return doubting("HWC", "height, width and channels", kForPages);
    if (sizes[0] == 3) return doubting("NHW", "3 gray pages", "for colour, put the channels last");
    return "NHW";
  }
  if (sizes.size() == 4) {
    if (sizes[3] <= 4 || sizes[1] > 4) return "NHWC";
    return doubting("NCHW", "pages, channels, height and width", "put the channels last to be sure");
  }
  reading.refuse(
      fmt::format("its shape {} is no image's; reshape it to HxW, HxWxC, NxHxW or NxHxWxC", shape));
}

class NpyDecoder : public Decoder {
 public:
  explicit NpyDecoder(Reading& reading) : reading_(reading) {
    InputFile& file = *reading.file;
    const std::string start = file.text(kNpySignature.size(), 6);
    const int length_bytes = start.starts_with('\1') ? 2 : 4;
    const std::uint64_t length = ByteCursor(start).skip(2).little(length_bytes);
    layout_.offset = kNpySignature.size() + 2 + length_bytes + length;
    const std::string header = file.text(layout_.offset - length, std::min<std::uint64_t>(length, 1 << 20));
    layout_.type = npy_type(header, file);
    const std::vector<std::uint64_t> sizes = npy_shape(header);
    const std::string axes = npy_axes(sizes, reading);
    by_columns_ = npy_value(header, "fortran_order").starts_with("True");

    const auto size_of_axis = [&](char axis) {
      return axes.find(axis) < axes.size() ? sizes[axes.find(axis)] : 1;
    };
    const auto step_of_axis = [&](char axis) {
      std::uint64_t step = 1;
      for (std::size_t i = 0; i < axes.size(); ++i)
        step *= (by_columns_ ? i < axes.find(axis) : i > axes.find(axis)) ? sizes[i] : 1;
      return step;
    };
    layout_.size = reading.checked_size(size_of_axis('W'), size_of_axis('H'));
    const int sample_bytes = layout_.type.bits / 8;
    double bytes = sample_bytes;
    for (const std::uint64_t size : sizes) bytes *= static_cast<double>(size);
    if (bytes == 0) file.refuse("it is an empty array");
    if (bytes + layout_.offset > file.size() || std::ranges::max(sizes) > INT_MAX)
      throw DamagedFile("it ends before its array does");
    if (file.text(layout_.offset + static_cast<std::uint64_t>(bytes), kNpySignature.size()) == kNpySignature)
      reading.warn("it holds several arrays; only the first is read, so save each to a file of its own");
    reading.check_level(1);
    // An array states no alpha, and only the types of ordinary pictures suggest it.
    const SampleType& type = layout_.type;
    layout_.last_is_alpha = (type.kind == SampleType::Kind::unsigned_integer && !type.white) ||
                            header.find(kNpyAlphaMark) != std::string::npos;
    layout_.channels = static_cast<int>(size_of_axis('C'));
    layout_.row_bytes = static_cast<std::int64_t>(step_of_axis('H')) * sample_bytes;
    layout_.column_step = step_of_axis('W');
    layout_.channel_step = step_of_axis('C');
    page_bytes_ = step_of_axis('N') * sample_bytes;
    page_count = static_cast<int>(size_of_axis('N'));
    format = &find_format("npy");
  }

  std::optional<cv::Size> size_of(int) override { return layout_.size; }

  std::unique_ptr<Page> open(int page) override {
    ArrayLayout layout = layout_;
    layout.offset += page * page_bytes_;
    if (by_columns_ && page_count > 1) return std::make_unique<InterleavedPage>(reading_, layout);
    return std::make_unique<ArrayPage>(reading_, layout);
  }

 private:
  /// Its samples lie among those of all other pages, so the file is read once for them all.
  class InterleavedPage : public ArrayPage {
   public:
    InterleavedPage(Reading& reading, const ArrayLayout& layout)
        : ArrayPage(reading, layout), file_(*reading.file) {
      kind_that_is_read_whole = "a stack in Fortran order";
    }

   private:
    const unsigned char* bytes_at(std::uint64_t offset, std::size_t) override {
      return &file_.bytes()[offset];
    }

    InputFile& file_;
  };

  Reading& reading_;
  ArrayLayout layout_;
  std::uint64_t page_bytes_ = 0;
  bool by_columns_ = false;
};

}  // namespace

std::unique_ptr<Decoder> open_npy(Reading& reading) {
  return std::make_unique<NpyDecoder>(reading);
}

}  // namespace cvocl
