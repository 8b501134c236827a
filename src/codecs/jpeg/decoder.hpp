#pragma once

#include "codecs/jpeg/launches.hpp"
#include "codecs/jpeg/scan.hpp"
#include "io/turn.hpp"

namespace cvocl::jpeg {

Kernels decoder_kernels(const Target& target);

/// A file for the device to decode.
struct Source {
  Header header;
  Turn turn;
  /// Empty, or from Decoding::true_entries.
  std::vector<std::uint32_t> entries;

  /// What it takes on the device, besides its pixels.
  [[nodiscard]] std::size_t device_bytes() const;
};

/// The decoding of some files in one trip. Pixels are libjpeg-turbo's, upright, in rows of row_pitch().
class Decoding {
 public:
  enum class Verdict { decoded, unsettled, refused };

  Decoding(ocl::Trip& trip, const Kernels& kernels);
  ~Decoding();
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;

  /// Returns the file's index, or none if it is damaged. `source` must outlive the trip.
  std::optional<std::size_t> add(const Source& source);
  /// After the last add().
  void launch();
  [[nodiscard]] ocl::Offset image(std::size_t file) const;
  /// A word that is not 0 if the image has not been written.
  [[nodiscard]] ocl::Offset skip(std::size_t file) const;

  /// After the trip's run: asks for what true_entries() needs.
  void fetch_unsettled();
  /// A file that is unsettled needs another trip, with its true entries.
  [[nodiscard]] Verdict verdict(std::size_t file) const;
  [[nodiscard]] std::vector<std::uint32_t> true_entries(std::size_t file) const;

 private:
  struct Description;

  ocl::Offset send_huffman(const Header& header);
  void reserve_memory();

  ocl::Trip& trip_;
  const Kernels& kernels_;
  std::vector<const Source*> sources_;
  std::vector<Description> descriptions_;
  ocl::Trip::Ticket verdicts_;
  std::map<std::size_t, ocl::Trip::Ticket> states_;
};

}  // namespace cvocl::jpeg
