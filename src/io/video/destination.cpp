#include "io/video/destination.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <utility>

#include "io/names.hpp"

namespace cvocl::video {

namespace fs = std::filesystem;

Destination::Destination(const VideoWriteRequest& request)
    : path_(request.path), action_("cannot write " + output_title(path_)) {
  constexpr int kBufferBytes = 1 << 18;
  constexpr int kPipeBytes = 1 << 20;
  // A limit on the file's size is then an error like a full disk, and not the end of the process.
  std::signal(SIGXFSZ, SIG_IGN);
  std::error_code error;
  if (path_ == "-" || (fs::exists(path_, error) && !fs::is_regular_file(path_, error))) {
    descriptor_ = path_ == "-" ? dup(request.descriptor) : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) check(AVERROR(errno), action_);
    fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);
  } else {
    open_file();
  }
  // The constness of the bytes depends on FFmpeg's version.
  const auto write = [](void* self, auto* bytes, int size) -> int {
    return static_cast<Destination*>(self)->write(bytes, size);
  };
  const auto seek = +[](void* self, int64_t offset, int whence) -> int64_t {
    const auto& destination = *static_cast<Destination*>(self);
    return whence == AVSEEK_SIZE ? destination.size_ : lseek(destination.descriptor_, offset, whence);
  };
  io_.reset(avio_alloc_context(static_cast<uint8_t*>(av_malloc(kBufferBytes)), kBufferBytes, 1, this, nullptr,
                               write, is_file() ? seek : nullptr));
}

void Destination::open_file() {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(path_), error);
  if (!error) fs::create_directories(path.parent_path(), error);
  check(AVERROR(error.value()), action_);
  final_ = path;
  const std::string partial = partial_name(final_);
  // What an earlier run left may be a link, and is replaced rather than written through.
  unlink(partial.c_str());
  descriptor_ = open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) check(AVERROR(errno), action_);
  partial_ = partial;
  if (fs::exists(path, error)) fs::permissions(partial_, fs::status(path, error).permissions(), error);
}

Destination::~Destination() {
  if (descriptor_ < 0) return;
  ::close(descriptor_);
  if (is_file()) unlink(partial_.c_str());
}

int Destination::write(const uint8_t* bytes, int size) {
  for (int done = 0; done < size;) {
    const ssize_t count = ::write(descriptor_, bytes + done, size - done);
    if (count < 0 && errno != EINTR) return AVERROR(errno);
    done += static_cast<int>(std::max<ssize_t>(count, 0));
  }
  if (is_file()) size_ = std::max<std::int64_t>(size_, lseek(descriptor_, 0, SEEK_CUR));
  return size;
}

void Destination::make_room_for(const AVPacket& packet) {
  constexpr int kIndexEntryBytes = 64;
  needed_ += packet.size + kIndexEntryBytes;
  if (!is_file() || needed_ <= claimed_) return;
  // Large steps keep the file in few pieces.
  for (const std::int64_t wanted : {needed_ + (4 << 20), needed_}) {
    if (fallocate(descriptor_, 0, claimed_, wanted - claimed_) == 0 ||
        (errno != ENOSPC && errno != EDQUOT && errno != EFBIG)) {
      claimed_ = wanted;
      return;
    }
  }
  check(AVERROR(errno), action_);
}

std::string Destination::close(bool finished) {
  if (is_file() && ftruncate(descriptor_, size_) != 0) check(AVERROR(errno), action_);
  if (::close(std::exchange(descriptor_, -1)) != 0) check(AVERROR(errno), action_);
  if (!is_file()) return finished ? path_ : "";
  if (!finished) return fs::is_symlink(path_) ? partial_ : partial_name(path_);
  if (rename(partial_.c_str(), final_.c_str()) != 0) check(AVERROR(errno), action_);
  return path_;
}

}  // namespace cvocl::video
