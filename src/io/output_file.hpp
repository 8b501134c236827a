#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cvocl {

/// A file that gets its name only once it is whole. Until commit(), whatever was at the path is untouched.
/// Every failure is an IoError with the path and the cause.
class OutputFile {
 public:
  /// Creates missing folders. "-", pipes and devices get all their bytes at commit().
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Open for reading, writing and seeking.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  void write(const void* bytes, std::size_t size);
  void commit();
  [[noreturn]] void fail(int error_number) const;

 private:
  /// Opens the file that is to become the destination, or sets errno.
  bool create();
  void copy_to_stream();

  std::string path_;
  /// The path, or where it leads if it is a link. Empty for a stream.
  std::string destination_;
  /// The name that the bytes have so far, if any. It goes unless commit() succeeds.
  std::string temporary_;
  int descriptor_ = -1;
};

/// The file appears whole or not at all. Throws IoError.
void write_text_file(const std::string& path, std::string_view text);

/// The descriptor behind the path "-", for a program that has moved its real standard output away from 1.
void set_standard_output(int descriptor);
int standard_output();

}  // namespace cvocl
