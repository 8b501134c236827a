#include "codecs/jpeg/header.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "codecs/jpeg/markers.hpp"
#include "core/padding.hpp"

namespace cvocl::jpeg {
namespace {

using std::string_view_literals::operator""sv;

using Bytes = std::span<const unsigned char>;
using Outcome = std::optional<Refusal>;

constexpr int kTableSlots = 4;
constexpr int kMostBlocksInMcu = 10;
/// Its bits are counted in 32.
constexpr std::size_t kLongestScan = std::size_t{1} << 28;

int two_bytes(Bytes bytes, std::size_t at) {
  return bytes[at] << 8 | bytes[at + 1];
}

bool has_name(Bytes segment, std::string_view name, std::size_t least_size) {
  return segment.size() >= least_size && std::equal(name.begin(), name.end(), segment.begin());
}

class HeaderParser {
 public:
  std::variant<Header, Refusal> parse(Bytes file) {
    if (file.size() < 2 || file[0] != kMarker || file[1] != kStartOfImage) return kDamaged;
    for (Bytes rest = file.subspan(2);;) {
      while (rest.size() >= 2 && rest[0] == kMarker && rest[1] == kMarker) rest = rest.subspan(1);
      if (rest.size() < 4 || rest[0] != kMarker) return kDamaged;
      const int marker = rest[1];
      const std::size_t length = two_bytes(rest, 2);
      if (length < 2 || length + 2 > rest.size()) return kDamaged;
      if (const Outcome refusal = take(marker, rest.subspan(4, length - 2))) return *refusal;
      rest = rest.subspan(length + 2);
      if (marker != kStartOfScan) continue;
      if (rest.size() > kLongestScan) return "is larger than 256 MB";
      // A block takes two bits at least. So a small file cannot ask for much memory.
      if (header_.blocks() > 4 * rest.size()) return kDamaged;
      header_.scan = rest;
      return header_;
    }
  }

 private:
  struct Component {
    int id = 0;
    cv::Size sampling;
    int quantiser = 0;
  };

  Outcome take(int marker, Bytes segment) {
    switch (marker) {
      case kBaselineFrame:
      case kExtendedFrame:
        return take_frame(segment);
      case kProgressiveFrame:
        return "is progressive";
      case kHuffmanTables:
        return take_huffman(segment);
      case kQuantisers:
        return take_quantisers(segment);
      case kStartOfScan:
        return take_scan(segment);
      case kRestartInterval:
        if (segment.size() != 2) return kDamaged;
        header_.interval = two_bytes(segment, 0);
        return std::nullopt;
      case kFirstApplication:
        has_jfif_ |= has_name(segment, "JFIF\0"sv, 14);
        return std::nullopt;
      case kAdobeApplication:
        if (has_name(segment, "Adobe", 12)) adobe_transform_ = segment[11];
        return std::nullopt;
      default:
        if (marker == kComment || marker / 16 == kFirstApplication / 16) return std::nullopt;
        return marker / 16 == kBaselineFrame / 16 ? "uses arithmetic or lossless coding" : kDamaged;
    }
  }

  Outcome take_frame(Bytes segment) {
    if (header_.components != 0 || segment.size() < 6 || segment.size() != 6 + 3U * segment[5])
      return kDamaged;
    if (segment[0] != 8) return "has more than 8 bits";
    if (segment[5] != 1 && segment[5] != 3) return "is neither gray nor YCbCr";
    header_.size = {two_bytes(segment, 3), two_bytes(segment, 1)};
    header_.components = segment[5];
    for (int i = 0; i < header_.components; ++i) {
      const Bytes fields = segment.subspan(6 + 3 * i);
      const cv::Size sampling(fields[1] / 16, fields[1] % 16);
      if (sampling.empty() || sampling.width > 4 || sampling.height > 4 || fields[2] >= kTableSlots)
        return kDamaged;
      components_[i] = {fields[0], sampling, fields[2]};
    }
    if (header_.size.empty()) return kDamaged;
    // With one component an MCU is one block, whatever the factors say.
    header_.luma = header_.components == 1 ? cv::Size(1, 1) : components_[0].sampling;
    if (header_.components == 1) return std::nullopt;
    const cv::Size chroma = header_.chroma = components_[1].sampling;
    const bool is_usual = chroma == components_[2].sampling && header_.luma.width % chroma.width == 0 &&
                          header_.luma.height % chroma.height == 0 &&
                          header_.blocks_per_mcu() <= kMostBlocksInMcu;
    return is_usual ? std::nullopt : Outcome("has an unusual subsampling");
  }

  Outcome take_huffman(Bytes segment) {
    while (!segment.empty()) {
      const int kind = segment[0] / 16;
      const int slot = segment[0] % 16;
      if (segment.size() <= kLongestCode || kind > 1 || slot >= kTableSlots) return kDamaged;
      const Bytes counts = segment.subspan(1, kLongestCode);
      const std::size_t symbols = std::accumulate(counts.begin(), counts.end(), 0);
      if (symbols > 256 || 1 + kLongestCode + symbols > segment.size()) return kDamaged;
      huffman_[kind][slot] = segment.subspan(1, kLongestCode + symbols);
      segment = segment.subspan(1 + kLongestCode + symbols);
    }
    return std::nullopt;
  }

  Outcome take_quantisers(Bytes segment) {
    while (!segment.empty()) {
      const std::size_t width = segment[0] / 16 + 1;
      const int slot = segment[0] % 16;
      if (width > 2 || slot >= kTableSlots || segment.size() <= 64 * width) return kDamaged;
      std::array<std::uint16_t, 64>& table = quantisers_[slot].emplace();
      for (std::size_t i = 0; i < 64; ++i)
        table[i] = width == 1 ? segment[1 + i] : two_bytes(segment, 1 + 2 * i);
      segment = segment.subspan(1 + 64 * width);
    }
    return std::nullopt;
  }

  /// Gives a component's table one of the two places of its kind.
  Outcome choose_huffman(bool is_ac, int slot, int& place) {
    if (slot >= kTableSlots) return kDamaged;
    HuffmanSpec spec = huffman_[is_ac ? 1 : 0][slot];
    // Cameras' streams leave the standard tables out.
    if (spec.empty() && slot < 2) spec = standard_huffman(is_ac, slot == 1);
    if (spec.empty() || !is_valid_huffman(spec, is_ac)) return kDamaged;
    for (place = 0; place < 2; ++place) {
      HuffmanSpec& chosen = header_.huffman[(is_ac ? 2 : 0) + place];
      if (chosen.empty()) chosen = spec;
      if (std::ranges::equal(chosen, spec)) return std::nullopt;
    }
    return "has a Huffman table for each component";
  }

  [[nodiscard]] bool is_ycbcr() const {
    if (has_jfif_) return true;
    if (adobe_transform_) return adobe_transform_ == 1;
    return components_[0].id != 'R' || components_[1].id != 'G' || components_[2].id != 'B';
  }

  // libjpeg ignores the last three bytes in a sequential file, and some cameras fill them wrongly.
  Outcome take_scan(Bytes segment) {
    if (header_.components == 0 || segment.empty() || segment.size() != 4 + 2U * segment[0]) return kDamaged;
    if (segment[0] != header_.components) return "has several scans";
    if (header_.components == 3 && !is_ycbcr()) return "is neither gray nor YCbCr";
    for (int i = 0; i < header_.components; ++i) {
      const Component& component = components_[i];
      const auto named = std::ranges::find(components_, segment[1 + 2 * i], &Component::id);
      if (named != components_.begin() + i || !quantisers_[component.quantiser]) return kDamaged;
      header_.quantisers[i] = *quantisers_[component.quantiser];
      const int tables = segment[2 + 2 * i];
      if (const Outcome refusal = choose_huffman(false, tables / 16, header_.dc_table[i])) return refusal;
      if (const Outcome refusal = choose_huffman(true, tables % 16, header_.ac_table[i])) return refusal;
    }
    for (const int second : {1, 3}) {
      if (header_.huffman[second].empty()) header_.huffman[second] = header_.huffman[second - 1];
    }
    if (header_.interval == 0 || header_.interval > header_.mcus().area())
      header_.interval = header_.mcus().area();
    return std::nullopt;
  }

  Header header_;
  std::array<Component, 3> components_;
  std::array<std::optional<std::array<std::uint16_t, 64>>, kTableSlots> quantisers_;
  std::array<std::array<HuffmanSpec, kTableSlots>, 2> huffman_;
  bool has_jfif_ = false;
  std::optional<int> adobe_transform_;
};

}  // namespace

cv::Size Header::mcus() const {
  return {divide_up(size.width, 8 * luma.width), divide_up(size.height, 8 * luma.height)};
}

int Header::component_of(int block_in_mcu) const {
  return block_in_mcu < luma.area() ? 0 : 1 + (block_in_mcu - luma.area()) / chroma.area();
}

std::variant<Header, Refusal> parse_header(std::span<const unsigned char> file) {
  return HeaderParser().parse(file);
}

}  // namespace cvocl::jpeg
