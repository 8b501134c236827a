#include "io/video/destination.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <utility>

#include "core/error.hpp"
#include "io/names.hpp"
#include "io/unfinished_recording.hpp"
#include "io/video/network_output.hpp"
#include "io/video/tags.hpp"

namespace cvocl::video {

namespace fs = std::filesystem;

namespace {

bool has_name(int descriptor, const std::string& name) {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor, &opened) == 0 && lstat(name.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// Only the job that holds a partial file's lock may remove or rename it. Some file systems have no locks.
bool take_lock(int descriptor) {
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace

Destination::Destination(const VideoWriteRequest& request)
    : path_(request.path), action_("cannot write " + output_title(path_)), is_live_(request.live) {
  if (request.url != nullptr) {
    network_ = std::make_unique<NetworkOutput>(*request.url, request.live);
    return;
  }
  constexpr int kBufferBytes = 1 << 18;
  constexpr int kOutputPipeBytes = 1 << 20;
  // A limit on the file's size is then an error like a full disk, and not the end of the process.
  std::signal(SIGXFSZ, SIG_IGN);
  std::error_code error;
  if (path_ == "-" || (fs::exists(path_, error) && !fs::is_regular_file(path_, error))) {
    descriptor_ = path_ == "-" ? dup(request.descriptor) : open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) check(AVERROR(errno), action_);
    fcntl(descriptor_, F_SETPIPE_SZ, kOutputPipeBytes);
  } else {
    open_file();
  }
  // The constness of the bytes depends on FFmpeg's version.
  const auto write = [](void* self, auto* bytes, int size) -> int {
    return static_cast<Destination*>(self)->write_bytes(bytes, size);
  };
  const auto seek = +[](void* self, int64_t offset, int whence) -> int64_t {
    const auto& destination = *static_cast<Destination*>(self);
    return whence == AVSEEK_SIZE ? destination.size_ : lseek(destination.descriptor_, offset, whence);
  };
  io_.reset(avio_alloc_context(static_cast<uint8_t*>(av_malloc(kBufferBytes)), kBufferBytes, 1, this, nullptr,
                               write, is_file() ? seek : nullptr));
}

bool Destination::clear_leftover(const std::string& name) {
  const int leftover = open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (leftover < 0 && errno == ENOENT) return true;
  const std::shared_ptr<void> in_any_case(nullptr, [leftover](void*) {
    if (leftover >= 0) ::close(leftover);
  });
  if (leftover >= 0 && !(take_lock(leftover) && has_name(leftover, name))) return false;
  struct stat facts {};
  // A link is replaced rather than written through.
  const bool has_content = lstat(name.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
  // Not every file system keeps the mark, so one recording takes it that the last was one too.
  if (has_content && (is_live_ || is_unfinished_recording(name))) {
    warnings_.push_back(recover_recording(name, final_));
  } else {
    unlink(name.c_str());
  }
  return true;
}

void Destination::open_file() {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(path_), error);
  if (!error) fs::create_directories(path.parent_path(), error);
  check(AVERROR(error.value()), action_);
  final_ = path;
  const std::string partial = partial_name(final_);
  const bool is_free = clear_leftover(partial);
  const int created = is_free ? open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
  if (is_free && created < 0 && errno != EEXIST) check(AVERROR(errno), action_);
  if (created < 0 || !take_lock(created) || !has_name(created, partial)) {
    if (created >= 0) ::close(created);
    throw IoError(
        fmt::format("{}: {} is in use, as by another job that writes it; wait, or choose another name",
                    action_, partial_name(path_)));
  }
  descriptor_ = created;
  partial_ = partial;
  if (is_live_) mark_as_recording(partial_);
  if (fs::exists(path, error)) fs::permissions(partial_, fs::status(path, error).permissions(), error);
}

Destination::~Destination() {
  if (descriptor_ < 0) return;
  if (is_file() && has_name(descriptor_, partial_)) unlink(partial_.c_str());
  ::close(descriptor_);
}

void Destination::start(AVFormatContext& output) {
  output_ = &output;
  output.pb = io_.get();
  AVDictionary* options = nullptr;
  const std::shared_ptr<void> in_any_case(nullptr, [&](void*) { av_dict_free(&options); });
  if ((!is_file() || is_live_) && output.oformat->priv_class != nullptr &&
      av_opt_find(output.priv_data, "movflags", nullptr, 0, 0) != nullptr) {
    av_dict_set(&options, "movflags", "frag_keyframe+delay_moov", 0);
    fragments_.emplace();
  }
  if (needs_named_tags(output)) av_dict_set(&options, "movflags", "+use_metadata_tags", AV_DICT_APPEND);
  if (is_live_ || network_) {
    output.flush_packets = 1;
    // Neither a track that has fallen silent nor the next key frame is waited for.
    output.max_interleave_delta = AV_TIME_BASE / 2;
    av_dict_parse_string(&options, "frag_duration=500000:cluster_time_limit=500", "=", ":", 0);
  }
  if (network_) network_->prepare(output, options);
  verify(avformat_write_header(&output, &options));
}

void Destination::write(AVPacket& packet) {
  const AVStream& stream = *output_->streams[packet.stream_index];
  if (fragments_ && !fragments_->prepare(packet, stream)) return;
  make_room_for(packet);
  if (network_) network_->await_turn(packet, stream);
  if (network_) network_->renew();
  is_at_rest_ = false;
  if (!holding_since_) holding_since_ = Stamp::Clock::now();
  verify(av_interleaved_write_frame(output_, &packet));
  // MP4 writes nothing until each track has begun, which one may never do.
  if (holding_since_ && seconds_since(*holding_since_) > 2) rest();
}

void Destination::rest() {
  if (!is_live_ || !is_file() || std::exchange(is_at_rest_, true)) return;
  verify(av_interleaved_write_frame(output_, nullptr));
  // The first may get only as far as an MP4's header.
  for (int round = 0; round < 2; ++round) verify(av_write_frame(output_, nullptr));
  avio_flush(output_->pb);
}

int Destination::write_trailer() {
  if (network_) network_->renew();
  return av_write_trailer(output_);
}

void Destination::verify(int result) const {
  if (network_) network_->check(result);
  check(result, action_);
}

int Destination::write_bytes(const uint8_t* bytes, int size) {
  holding_since_.reset();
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
  // A recording that is killed must not end in zeros.
  const int mode = is_live_ ? FALLOC_FL_KEEP_SIZE : 0;
  // Large steps keep the file in few pieces.
  for (const std::int64_t wanted : {needed_ + (4 << 20), needed_}) {
    if (fallocate(descriptor_, mode, claimed_, wanted - claimed_) == 0 ||
        (errno != ENOSPC && errno != EDQUOT && errno != EFBIG)) {
      claimed_ = wanted;
      return;
    }
  }
  check(AVERROR(errno), action_);
}

void Destination::join_fragments_if_possible() {
  if (!fragments_) return;
  try {
    Destination whole({.path = path_});
    fragments_->join(final_, *output_, whole);
    whole.close(true);
  } catch (const IoError&) {
    // With no room for a second copy, the recording stays as it is, and plays.
    return;
  }
}

std::string Destination::close(bool finished) {
  if (network_) {
    network_->close();
    return finished ? path_ : "";
  }
  if (is_file() && ftruncate(descriptor_, size_) != 0) check(AVERROR(errno), action_);
  // The lock has to outlast closing, which is where network file systems report a full disk.
  const int locked = dup(descriptor_);
  const std::shared_ptr<void> in_any_case(nullptr, [locked](void*) { ::close(locked); });
  if (::close(std::exchange(descriptor_, -1)) != 0) check(AVERROR(errno), action_);
  if (!is_file()) return finished ? path_ : "";
  if (!has_name(locked, partial_)) {
    throw IoError(fmt::format("{}: something else has removed or replaced {}; run the job again", action_,
                              partial_name(path_)));
  }
  if (!finished) return fs::is_symlink(path_) ? partial_ : partial_name(path_);
  if (rename(partial_.c_str(), final_.c_str()) != 0) check(AVERROR(errno), action_);
  if (is_live_) mark_as_finished(final_);
  join_fragments_if_possible();
  return path_;
}

}  // namespace cvocl::video
