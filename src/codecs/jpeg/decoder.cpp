#include "codecs/jpeg/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/padding.hpp"

namespace cvocl::jpeg {
namespace {

/// Photographs settle in ten or so. Beyond this the host is quicker.
constexpr int kMostRounds = 24;
/// How colour_pixels cuts a picture up: the work-items whose pixels lie side by side, and the rows of each.
constexpr int kMostNeighbours = 32;
constexpr int kRunRows = 2;

using Sums = std::array<std::uint32_t, 4>;

struct DeviceVerdict {
  std::uint32_t unsettled;
  std::uint32_t bad_bits;
  std::uint32_t out_of_range;
};

}  // namespace

/// JpegFile of kernels/jpeg/decode_entropy.cl.
struct Decoding::Description {
  std::uint32_t scan, pieces, piece_count, known_entries, huffman, quantisers;
  std::uint32_t states, sums, group_exits, coefficients, planes, verdict, image, image_step;
  cv::Size size;
  int components, transpose, mirror_x, mirror_y;
  cv::Size mcus, luma, chroma;
  std::uint32_t blocks_per_mcu, blocks_per_interval, blocks;
  std::uint32_t block_components, block_dc_tables, block_ac_tables;
};

Kernels decoder_kernels(const Target& target) {
  return {target,
          fmt::format("{0}#define MOST_ROUNDS {1}\n#define NEIGHBOURS (GROUP < {2} ? GROUP : {2})\n#define "
                      "RUN_ROWS {3}\n",
                      DecodingTable::defines(), kMostRounds, kMostNeighbours, kRunRows),
          {"jpeg/decode_entropy.cl", "jpeg/decode_pixels.cl"}};
}

std::size_t Source::device_bytes() const {
  constexpr std::size_t kTablesAndLists = 16 << 10;
  const std::size_t pieces = header.scan.size() / kPieceBytes + header.intervals();
  return kTablesAndLists + header.scan.size() + header.blocks() * (64 * (sizeof(short) + 1) + 1) +
         pieces * (sizeof(Piece) + sizeof(PieceStates) + sizeof(Sums) + 2 * sizeof(std::uint32_t));
}

Decoding::Decoding(ocl::Trip& trip, const Kernels& kernels) : trip_(trip), kernels_(kernels) {}

Decoding::~Decoding() = default;

ocl::Offset Decoding::send_huffman(const Header& header) {
  if (!sources_.empty() &&
      std::ranges::equal(sources_.back()->header.huffman, header.huffman, std::ranges::equal))
    return descriptions_.back().huffman;
  const ocl::Trip::Sent sent = trip_.send(header.huffman.size() * sizeof(DecodingTable));
  for (std::size_t i = 0; i < header.huffman.size(); ++i)
    new (sent.bytes + i * sizeof(DecodingTable)) DecodingTable(header.huffman[i], i >= 2);
  return sent.offset;
}

std::optional<std::size_t> Decoding::add(const Source& source) {
  const Header& header = source.header;
  const ocl::Trip::Sent scan = trip_.send(header.scan.size() + kScanPadding);
  const std::optional<std::vector<Piece>> pieces = unstuff(header, scan.bytes);
  if (!pieces) return std::nullopt;

  Description file{};
  file.scan = scan.offset;
  file.pieces = trip_.send_copy<Piece>(*pieces);
  file.piece_count = pieces->size() - 1;
  file.known_entries = source.entries.empty() ? 0 : trip_.send_copy<std::uint32_t>(source.entries);
  file.huffman = send_huffman(header);
  file.quantisers = trip_.send_copy<std::array<std::uint16_t, 64>>(header.quantisers);
  file.size = header.size;
  file.components = header.components;
  file.transpose = source.turn.transpose ? 1 : 0;
  file.mirror_x = source.turn.mirror_x ? 1 : 0;
  file.mirror_y = source.turn.mirror_y ? 1 : 0;
  file.mcus = header.mcus();
  file.luma = header.luma;
  file.chroma = header.chroma;
  file.blocks_per_mcu = header.blocks_per_mcu();
  file.blocks_per_interval = file.blocks_per_mcu * header.interval;
  file.blocks = header.blocks();
  for (int block = 0; block < header.blocks_per_mcu(); ++block) {
    const int component = header.component_of(block);
    file.block_components |= component << 2 * block;
    file.block_dc_tables |= header.dc_table[component] << block;
    file.block_ac_tables |= header.ac_table[component] << block;
  }
  sources_.push_back(&source);
  descriptions_.push_back(file);
  return descriptions_.size() - 1;
}

void Decoding::reserve_memory() {
  const std::size_t verdict_bytes = descriptions_.size() * sizeof(DeviceVerdict);
  ocl::Offset verdict = trip_.reserve_zeros(verdict_bytes);
  verdicts_ = trip_.fetch(verdict, verdict_bytes);
  for (Description& file : descriptions_) {
    file.verdict = std::exchange(verdict, verdict + sizeof(DeviceVerdict));
    file.coefficients = trip_.reserve_zeros(std::size_t{file.blocks} * 64 * sizeof(short));
  }
  for (Description& file : descriptions_) {
    file.states = trip_.reserve(file.piece_count * sizeof(PieceStates));
    file.sums = trip_.reserve(file.piece_count * sizeof(Sums));
    file.group_exits = trip_.reserve(kernels_.groups_for(file.piece_count) * sizeof(std::uint32_t));
    file.planes = trip_.reserve(std::size_t{file.blocks} * 64);
    const cv::Size upright = file.transpose != 0 ? cv::Size(file.size.height, file.size.width) : file.size;
    file.image_step = row_pitch({upright.width, upright.height, file.components});
    file.image = trip_.reserve(std::size_t{file.image_step} * upright.height);
  }
}

void Decoding::launch() {
  reserve_memory();
  const Descriptions<Description> files(trip_, descriptions_);
  const GroupList pieces =
      files.groups([&](const Description& file) { return kernels_.groups_for(file.piece_count); });
  pieces.launch(kernels_, "settle_groups");
  pieces.launch(kernels_, "settle_between_groups");
  files.groups([](const Description&) { return 1; }).launch(kernels_, "sum_pieces");
  pieces.launch(kernels_, "write_coefficients");
  files.groups([&](const Description& file) { return kernels_.groups_for(file.blocks); })
      .launch(kernels_, "transform_blocks");
  const auto tiles = [&](const Description& file) {
    const int neighbours = std::min(kernels_.group, kMostNeighbours);
    const int across = file.transpose != 0 ? kernels_.group / neighbours : neighbours;
    return divide_up(file.size.width, 8 * across) *
           divide_up(file.size.height, kRunRows * kernels_.group / across);
  };
  files.groups(tiles).launch(kernels_, "colour_pixels");
}

ocl::Offset Decoding::image(std::size_t file) const {
  return descriptions_[file].image;
}

ocl::Offset Decoding::skip(std::size_t file) const {
  return descriptions_[file].verdict + offsetof(DeviceVerdict, unsettled);
}

Decoding::Verdict Decoding::verdict(std::size_t file) const {
  const DeviceVerdict& found = trip_.fetched<DeviceVerdict>(verdicts_)[file];
  if (found.unsettled != 0 && sources_[file]->entries.empty()) return Verdict::unsettled;
  return (found.unsettled | found.bad_bits | found.out_of_range) == 0 ? Verdict::decoded : Verdict::refused;
}

void Decoding::fetch_unsettled() {
  for (std::size_t file = 0; file < descriptions_.size(); ++file) {
    if (verdict(file) == Verdict::unsettled)
      states_[file] =
          trip_.fetch(descriptions_[file].states, descriptions_[file].piece_count * sizeof(PieceStates));
  }
}

std::vector<std::uint32_t> Decoding::true_entries(std::size_t file) const {
  return jpeg::true_entries(sources_[file]->header, trip_.fetched<PieceStates>(states_.at(file)));
}

}  // namespace cvocl::jpeg
