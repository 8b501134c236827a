#pragma once

#include <optional>

#include "codecs/jpeg/launches.hpp"
#include "core/shape.hpp"

namespace cvocl::jpeg {

Kernels encoder_kernels(const Target& target);

/// What encoding an 8-bit gray or RGB image takes on the device, besides its pixels. None if it is too large.
std::optional<std::size_t> encoding_bytes(const Shape& shape, int quality);

/// The encoding of some images in one trip, into the scans that libjpeg-turbo makes of them.
class Encoding {
 public:
  Encoding(ocl::Trip& trip, const Kernels& kernels, int quality);
  ~Encoding();
  Encoding(const Encoding&) = delete;
  Encoding& operator=(const Encoding&) = delete;

  /// The image lies in rows of row_pitch(), and is left alone if the word at `skip` is not 0. Returns its
  /// index.
  std::size_t add(const Shape& shape, ocl::Offset image, ocl::Offset skip);
  /// After the last add().
  void launch();

  /// After the trip's run, when their sizes are known.
  void fetch_scans();
  /// For assemble_file().
  [[nodiscard]] std::span<const unsigned char> scan(std::size_t picture) const;

 private:
  struct Description;

  ocl::Trip& trip_;
  const Kernels& kernels_;
  int quality_;
  std::vector<Description> descriptions_;
  ocl::Trip::Ticket places_;
  ocl::Trip::Ticket scans_;
};

}  // namespace cvocl::jpeg
