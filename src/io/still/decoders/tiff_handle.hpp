#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "io/still/input_file.hpp"
#include "io/still/libtiff.hpp"

namespace cvocl {

/// libtiff on a file, for one thread at a time. Each has its own place in the file and its own complaints.
class TiffHandle {
 public:
  /// At the directory with that offset, or for 0 at the first. With `mapped`, which is the whole file,
  /// libtiff decodes from there and copies no strip. Throws DamagedFile.
  explicit TiffHandle(const InputFile& file, std::uint64_t directory = 0,
                      std::span<const unsigned char> mapped = {});

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  /// For a tag of one number, which must be of the type that libtiff gives it.
  template <class Number>
  [[nodiscard]] Number number(std::uint32_t tag, Number otherwise = 0) const {
    TIFFGetField(get(), tag, &otherwise);
    return otherwise;
  }
  [[nodiscard]] std::string description() const;

  /// Unless `done`, throws DamagedFile with libtiff's complaint.
  void require(bool done) const;
  /// The first complaint about pixels since the directory was read, which libtiff may have carried on over.
  [[nodiscard]] const std::string& fault() const { return client_->complaints.first_fault; }

 private:
  struct Client {
    const InputFile& file;
    std::span<const unsigned char> mapped;
    std::uint64_t offset = 0;
    TiffComplaints complaints;
  };

  std::unique_ptr<Client> client_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace cvocl
