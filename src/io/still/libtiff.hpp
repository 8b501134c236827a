#pragma once

// What the versions of libtiff, from 4.3 on, do in different ways.

#include <tiffio.h>

#include <string>

namespace cvocl {

/// How libtiff gets at a file's bytes. Each call is handed `client`.
struct TiffAccess {
  thandle_t client;
  TIFFReadWriteProc read;
  TIFFReadWriteProc write;
  TIFFSeekProc seek;
  TIFFSizeProc size;
  TIFFMapFileProc map = nullptr;
};

/// Opens one TIFF, which it must outlive, and keeps its complaints from being printed.
class TiffComplaints {
 public:
  TiffComplaints() = default;
  ~TiffComplaints();
  TiffComplaints(const TiffComplaints&) = delete;
  TiffComplaints& operator=(const TiffComplaints&) = delete;

  /// Null if it fails.
  TIFF* open(const char* mode, const TiffAccess& access);
  TIFF* open(const char* mode, int descriptor);

  /// An error, or a warning of damaged pixels.
  std::string first_fault;
  std::string latest_error;
};

/// For one that was opened by its descriptor.
bool is_big_tiff(TIFF* tiff);

/// The bytes of each number that TIFFSetField takes for it.
int number_size_of(const TIFFField* field);

}  // namespace cvocl
