#include "io/still/decoders/tiff_handle.hpp"

#include <cstdio>

namespace cvocl {

TiffHandle::TiffHandle(const InputFile& file, std::uint64_t directory, std::span<const unsigned char> mapped)
    : client_(new Client{file, mapped}) {
  // O loads the places of tiles as they are needed, and h leaves the first directory unread.
  const std::string mode = std::string("rO") + (mapped.empty() ? "m" : "") + (directory == 0 ? "" : "h");
  const TiffAccess access{client_.get(),
                          [](thandle_t own, void* bytes, tmsize_t count) -> tmsize_t {
                            Client& client = *static_cast<Client*>(own);
                            const std::size_t done = client.file.read_some(client.offset, bytes, count);
                            client.offset += done;
                            return static_cast<tmsize_t>(done);
                          },
                          [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
                          [](thandle_t own, toff_t offset, int whence) -> toff_t {
                            Client& client = *static_cast<Client*>(own);
                            return client.offset = offset + (whence == SEEK_CUR   ? client.offset
                                                             : whence == SEEK_END ? client.file.size()
                                                                                  : 0);
                          },
                          [](thandle_t own) -> toff_t { return static_cast<Client*>(own)->file.size(); },
                          [](thandle_t own, void** base, toff_t* size) {
                            const std::span<const unsigned char> bytes = static_cast<Client*>(own)->mapped;
                            *base = const_cast<unsigned char*>(bytes.data());
                            *size = bytes.size();
                            return 1;
                          }};
  tiff_.reset(client_->complaints.open(mode.c_str(), access));
  require(tiff_ && (directory == 0 || TIFFSetSubDirectory(get(), directory) == 1));
  if (number<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
    TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  client_->complaints.first_fault.clear();
}

std::string TiffHandle::description() const {
  const char* text = nullptr;
  return TIFFGetField(get(), TIFFTAG_IMAGEDESCRIPTION, &text) != 0 && text != nullptr ? text : "";
}

void TiffHandle::require(bool done) const {
  if (!done) throw DamagedFile(fault().empty() ? "libtiff gave no reason" : fault());
}

}  // namespace cvocl
