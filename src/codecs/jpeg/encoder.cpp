#include "codecs/jpeg/encoder.hpp"

#include <algorithm>
#include <limits>

#include "codecs/jpeg/file_format.hpp"
#include "codecs/jpeg/huffman.hpp"
#include "core/error.hpp"
#include "core/padding.hpp"

namespace cvocl::jpeg {
namespace {

/// 64 values of 26 bits. Ordinary pictures never touch most of this memory.
constexpr std::size_t kLongestBlock = 208;

/// Tables of kernels/jpeg/encode.cl.
struct EncodingTables {
  std::array<std::array<std::uint32_t, 2>, 64> divisors;
  std::array<std::uint32_t, 16> dc_codes;
  std::array<std::uint32_t, 256> ac_codes;
};

std::array<EncodingTables, 2> encoding_tables(int quality) {
  const Quantisers quantisers = quantisers_for(quality);
  std::array<EncodingTables, 2> tables{};
  for (std::size_t table = 0; table < tables.size(); ++table) {
    for (std::size_t i = 0; i < 64; ++i) {
      // The transform leaves its results eight times too large.
      const std::uint32_t divisor = 8 * quantisers[table][i];
      tables[table].divisors[i] = {divisor / 2, std::numeric_limits<std::uint32_t>::max() / divisor + 1};
    }
    fill_codes(standard_huffman(false, table == 1), tables[table].dc_codes);
    fill_codes(standard_huffman(true, table == 1), tables[table].ac_codes);
  }
  return tables;
}

struct ScanLayout {
  ScanLayout(const Shape& shape, int quality)
      : factor(chroma_factor(shape, quality)),
        mcus_across(divide_up(shape.width, 8 * factor)),
        blocks_per_mcu(factor * factor + shape.channels - 1),
        blocks(std::size_t(mcus_across) * divide_up(shape.height, 8 * factor) * blocks_per_mcu),
        plane_step(round_up(shape.width, 16)),
        plane_bytes(std::size_t(plane_step) * round_up(shape.height, 2)) {}

  int factor;
  int mcus_across;
  int blocks_per_mcu;
  std::size_t blocks;
  int plane_step;
  std::size_t plane_bytes;
};

/// Where a scan lies among the batch's.
struct ScanPlace {
  std::uint32_t first_word;
  std::uint32_t bits;
};

}  // namespace

/// Picture of kernels/jpeg/encode.cl.
struct Encoding::Description {
  std::uint32_t skip, tables, image, image_step;
  cv::Size size;
  int components, factor;
  std::uint32_t planes, plane_step, plane_bytes, mcus_across, blocks_per_mcu, blocks;
  std::uint32_t block_words, block_places, group_bits, scans, words_used, result;
};

Kernels encoder_kernels(const Target& target) {
  return {target, "", {"jpeg/encode.cl"}};
}

std::optional<std::size_t> encoding_bytes(const Shape& shape, int quality) {
  constexpr std::size_t kTablesAndLists = 8 << 10;
  const ScanLayout layout(shape, quality);
  if (8 * kLongestBlock * layout.blocks > std::numeric_limits<std::uint32_t>::max() - 32) return std::nullopt;
  return kTablesAndLists + shape.channels * layout.plane_bytes +
         layout.blocks * (2 * kLongestBlock + 2 * sizeof(std::uint32_t));
}

Encoding::Encoding(ocl::Trip& trip, const Kernels& kernels, int quality)
    : trip_(trip), kernels_(kernels), quality_(quality) {}

Encoding::~Encoding() = default;

std::size_t Encoding::add(const Shape& shape, ocl::Offset image, ocl::Offset skip) {
  const ScanLayout layout(shape, quality_);
  Description& picture = descriptions_.emplace_back();
  picture.skip = skip;
  picture.image = image;
  picture.image_step = row_pitch(shape);
  picture.size = shape.size();
  picture.components = shape.channels;
  picture.factor = layout.factor;
  picture.planes = trip_.reserve(shape.channels * layout.plane_bytes);
  picture.plane_step = layout.plane_step;
  picture.plane_bytes = layout.plane_bytes;
  picture.mcus_across = layout.mcus_across;
  picture.blocks_per_mcu = layout.blocks_per_mcu;
  picture.blocks = layout.blocks;
  picture.block_words = trip_.reserve(layout.blocks * kLongestBlock);
  picture.block_places = trip_.reserve(layout.blocks * sizeof(std::uint32_t));
  picture.group_bits = trip_.reserve(kernels_.groups_for(layout.blocks) * sizeof(std::uint32_t));
  return descriptions_.size() - 1;
}

void Encoding::launch() {
  if (descriptions_.empty()) return;
  std::size_t blocks = 0;
  for (const Description& picture : descriptions_) blocks += picture.blocks;
  const ocl::Offset scans = trip_.reserve(blocks * kLongestBlock);
  // The place after the last is where a further scan would go. Sending zeros saves a command to clear them.
  const std::vector<ScanPlace> zeros(descriptions_.size() + 1);
  const ocl::Offset places = trip_.send_copy<ScanPlace>(zeros);
  places_ = trip_.fetch(places, std::span(zeros).size_bytes());
  const ocl::Offset tables = trip_.send_copy<EncodingTables>(encoding_tables(quality_));
  for (std::size_t i = 0; i < descriptions_.size(); ++i) {
    Description& picture = descriptions_[i];
    picture.tables = tables;
    picture.scans = scans;
    picture.words_used = places + descriptions_.size() * sizeof(ScanPlace);
    picture.result = places + i * sizeof(ScanPlace);
  }

  const Descriptions<Description> pictures(trip_, descriptions_);
  pictures.groups([&](const Description& picture) { return kernels_.groups_for(picture.plane_bytes / 16); })
      .launch(kernels_, "split_planes");
  const GroupList all_blocks =
      pictures.groups([&](const Description& picture) { return kernels_.groups_for(picture.blocks); });
  all_blocks.launch(kernels_, "code_blocks");
  pictures.groups([](const Description&) { return 1; }).launch(kernels_, "place_scans");
  all_blocks.launch(kernels_, "join_blocks");
}

void Encoding::fetch_scans() {
  if (descriptions_.empty()) return;
  const std::size_t words = trip_.fetched<ScanPlace>(places_)[descriptions_.size()].first_word;
  scans_ = trip_.fetch(descriptions_.front().scans, words * sizeof(std::uint32_t));
}

std::span<const unsigned char> Encoding::scan(std::size_t picture) const {
  const ScanPlace* places = trip_.fetched<ScanPlace>(places_);
  const std::size_t first = places[picture].first_word * sizeof(std::uint32_t);
  const std::size_t bytes = (std::size_t{places[picture].bits} + 7) / 8;
  if (first + bytes > places[descriptions_.size()].first_word * sizeof(std::uint32_t))
    throw DeviceError("the device's JPEG encoder gave an impossible size; use --codec-on cpu");
  return {trip_.fetched(scans_) + first, bytes};
}

}  // namespace cvocl::jpeg
