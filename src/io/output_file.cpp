#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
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

/// Empty for the current one.
std::string folder_with_slash(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

std::string hidden_name_beside(const std::string& destination) {
  // Random, since machines that share a folder also share process numbers.
  static std::atomic<std::uint64_t> number = [] {
    std::random_device random;
    return std::uniform_int_distribution<std::uint64_t>()(random);
  }();
  return fmt::format("{}.cvocl-{:016x}.part", folder_with_slash(destination), number++);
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
  bool exists = path_ != "-" && lstat(path_.c_str(), &existing) == 0;
  const bool is_link = exists && S_ISLNK(existing.st_mode);
  if (is_link) exists = stat(path_.c_str(), &existing) == 0;
  if (exists && S_ISDIR(existing.st_mode)) fail(EISDIR);
  if (path_ == "-" || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = memfd_create("cvocl", MFD_CLOEXEC);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  std::error_code error;
  destination_ = exists && is_link ? fs::canonical(path_, error).string() : path_;
  if (!error && !create() && errno == ENOENT) {
    fs::create_directories(folder_with_slash(destination_), error);
    if (!error) create();
  }
  if (descriptor_ < 0) fail(error ? error.value() : errno);
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

bool OutputFile::create() {
  // A file with no name leaves nothing behind even after kill -9, but not every file system has them.
  thread_local std::string needs_names;
  const std::string folder = folder_with_slash(destination_) + ".";
  temporary_.clear();
  if (folder != needs_names) {
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor_ >= 0 || errno == ENOENT) return descriptor_ >= 0;
    if (errno == EOPNOTSUPP) needs_names = folder;
  }
  temporary_ = hidden_name_beside(destination_);
  descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
  return descriptor_ >= 0;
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
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
    const auto link_as = [&](const std::string& name) {
      if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0)
        temporary_ = name;
      return !temporary_.empty();
    };
    // Only renaming can replace a file.
    if (!link_as(destination_) && !link_as(hidden_name_beside(destination_))) fail(errno);
  }
  // Network file systems report a full disk only here.
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (temporary_ != destination_ && rename(temporary_.c_str(), destination_.c_str()) != 0) fail(errno);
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
