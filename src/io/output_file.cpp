#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "io/interrupt.hpp"
#include "io/names.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;

int standard_output_descriptor = STDOUT_FILENO;

/// Random, since machines that share a folder also share process numbers.
std::string hidden_name_beside(const fs::path& destination) {
  std::random_device random;
  return destination.parent_path() / fmt::format(".cvocl-{:08x}{:08x}.part", random(), random());
}

/// Returns an error number, or 0.
int write_all(int descriptor, const char* bytes, std::size_t size) {
  while (size > 0) {
    if (interrupt_requested()) return EINTR;
    const ssize_t written = ::write(descriptor, bytes, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    bytes += written;
    size -= written;
  }
  return 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat existing {};
  const bool exists = path_ != "-" && stat(path_.c_str(), &existing) == 0;
  if (exists && S_ISDIR(existing.st_mode)) fail(EISDIR);
  if (path_ == "-" || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = memfd_create("cvocl", MFD_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  std::error_code error;
  const fs::path destination = exists ? fs::canonical(path_, error) : fs::absolute(path_, error);
  if (!error) fs::create_directories(destination.parent_path(), error);
  if (error) fail(error.value());
  destination_ = destination;
  // A file with no name leaves nothing behind even after kill -9, but not every file system has them.
  descriptor_ = open(destination.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    temporary_ = hidden_name_beside(destination);
    descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) fail(errno);
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(const void* bytes, std::size_t size) {
  if (const int error = write_all(descriptor_, static_cast<const char*>(bytes), size)) fail(error);
}

void OutputFile::commit() {
  if (destination_.empty()) return copy_to_stream();
  if (temporary_.empty()) {
    temporary_ = hidden_name_beside(destination_);
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail(errno);
  }
  // Network file systems report a full disk only here.
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void OutputFile::copy_to_stream() {
  const int stream = path_ == "-" ? dup(standard_output()) : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  if (stream < 0) fail(errno);
  std::vector<char> block(1 << 20);
  int error = 0;
  for (off_t at = 0; error == 0;) {
    const ssize_t size = pread(descriptor_, block.data(), block.size(), at);
    if (size == 0) break;
    error = size < 0 ? errno : write_all(stream, block.data(), size);
    at += size;
  }
  close(stream);
  if (error != 0) fail(error);
}

void OutputFile::fail(int error_number) const {
  throw_if_interrupted();
  throw IoError(
      fmt::format("cannot write {}: {}", output_title(path_), std::generic_category().message(error_number)));
}

void write_text_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text.data(), text.size());
  file.commit();
}

void set_standard_output(int descriptor) {
  standard_output_descriptor = descriptor;
}

int standard_output() {
  return standard_output_descriptor;
}

}  // namespace cvocl
