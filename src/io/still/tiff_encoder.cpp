#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "io/encode_settings.hpp"
#include "io/interrupt.hpp"
#include "io/still/halving.hpp"
#include "io/still/pieces.hpp"
#include "io/still/row_encoder.hpp"
#include "io/still/stored_rows.hpp"
#include "io/still/tiff_coding.hpp"
#include "io/still/tiff_tags.hpp"

namespace cvocl {
namespace {

/// More bytes than this need a BigTIFF, with some room for tags and for data that does not shrink.
constexpr double kMostBytesOfPlainTiff = 4e9;
constexpr int kWidestJpeg = 65500;

/// Compressed tiles that wait in a nameless file, since libtiff writes one directory after the other.
class TileSpool {
 public:
  struct Place {
    off_t start = 0;
    std::size_t size = 0;
  };

  explicit TileSpool(const std::string& beside) : file_(beside) {}

  Place add(const std::string& bytes) {
    file_.write(bytes.data(), bytes.size());
    return {std::exchange(end_, end_ + std::ssize(bytes)), bytes.size()};
  }
  [[nodiscard]] std::string at(Place place) const {
    std::string bytes(place.size, '\0');
    const ssize_t size = pread(file_.descriptor(), bytes.data(), bytes.size(), place.start);
    if (size != std::ssize(bytes)) file_.fail(size < 0 ? errno : EIO);
    return bytes;
  }

 private:
  OutputFile file_;
  off_t end_ = 0;
};

/// All calls to the file's TIFF go through the queue, so that small pages too are compressed side by side.
class TiffEncoder : public RowEncoder {
 public:
  explicit TiffEncoder(const EncoderTask& task)
      : task_(task), coding_(task), is_pyramid_(is_switched_on(task.options.encode, "pyramid")) {}

  void begin_page(const FittedPage& page) override {
    if (coding_.compression() == COMPRESSION_JPEG && coding_.piece_size(page.shape).width > kWidestJpeg)
      fail_to_write(task_.path,
                    fmt::format("JPEG holds strips of at most {} pixels; add tile to --encode", kWidestJpeg));
    if (tiff_) {
      end_page();
    } else {
      open(page.shape);
    }
    page_ = page;
    cutter_.emplace(cutter_for(page.shape, [this](std::string bytes) { write_piece(bytes); }));
    if (is_pyramid_) add_levels();
    queue_.then([this, page, number = pages_++, levels = levels_.size()] {
      set_descriptive_tags(tiff_.get(), page, number, task_);
      coding_.set_tags(tiff_.get(), page.shape, page.samples);
      if (task_.most_pages == 1) return;
      TIFFSetField(tiff_.get(), TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
      // Slide viewers want levels as further directories, where among pages they would pass for pages.
      const std::vector<toff_t> offsets(levels);
      if (levels > 0) TIFFSetField(tiff_.get(), TIFFTAG_SUBIFD, static_cast<int>(levels), offsets.data());
    });
  }

  void write(const cv::Mat& rows) override {
    cutter_->add(rows);
    cv::Mat smaller = rows;
    for (const std::unique_ptr<Level>& level : levels_) {
      smaller = level->halving.add(smaller);
      if (smaller.empty()) break;
      level->cutter->add(smaller);
    }
  }

  void finish() override {
    end_page();
    queue_.drain();
  }

  void describe_again(const FittedPage& first) override {
    require(TIFFSetDirectory(tiff_.get(), 0) == 1);
    if (correct_descriptive_tags(tiff_.get(), first)) require(TIFFRewriteDirectory(tiff_.get()) == 1);
  }

 private:
  struct Level {
    Halving halving;
    std::optional<PieceCutter> cutter;
    std::vector<TileSpool::Place> tiles;
  };

  void require(bool done) const {
    if (done) return;
    if (errno != 0) task_.file.fail(errno);
    const std::string& error = complaints_.latest_error;
    if (error.find("Maximum TIFF file size") == std::string::npos) fail_to_write(task_.path, error);
    fail_to_write(
        task_.path,
        "it outgrows the 4 GB of a plain TIFF, which its first page did not show; add --encode bigtiff");
  }

  void open(const Shape& first) {
    const double bytes = coding_.most_bytes(first) * task_.most_pages * (is_pyramid_ ? 4.0 / 3 : 1);
    const bool is_big = bytes > kMostBytesOfPlainTiff || is_switched_on(task_.options.encode, "bigtiff");
    errno = 0;
    tiff_.reset(complaints_.open(is_big ? "w8" : "w", task_.file.descriptor()));
    require(tiff_ != nullptr);
  }

  PieceCutter cutter_for(const Shape& shape, const std::function<void(std::string)>& deliver) {
    return {shape, coding_.piece_size(shape), [this, deliver](const cv::Mat& piece) {
              if (page_.samples.type != StoredSamples::Type::as_in_frames) make_signed(piece);
              if (page_.samples.factor != 1) piece.convertTo(piece, -1, page_.samples.factor);
              queue_.add(
                  Shape::of(piece).bytes(), [this, piece] { return coding_.compressed(piece); }, deliver);
            }};
  }

  void add_levels() {
    using enum Halving::Method;
    const bool has_no_means =
        page_.shape.depth == Depth::i32 || coding_.compression() == COMPRESSION_CCITTFAX4;
    const bool has_alpha = page_.shape.has_alpha() && !page_.samples.has_spare_channel;
    const auto method = has_no_means ? pick : has_alpha ? mean_by_alpha : mean;
    const int tile = coding_.piece_size(page_.shape).width;
    for (Shape shape = page_.shape; std::max(shape.width, shape.height) > tile;) {
      if (!spool_) spool_.emplace(task_.path);
      Level& level = *levels_.emplace_back(std::make_unique<Level>(Level{{shape, method}}));
      shape = level.halving.shape();
      level.cutter.emplace(cutter_for(
          shape, [this, &level](const std::string& bytes) { level.tiles.push_back(spool_->add(bytes)); }));
    }
  }

  void write_piece(std::string& bytes) {
    errno = 0;
    const auto write_raw = coding_.is_tiled() ? TIFFWriteRawTile : TIFFWriteRawStrip;
    require(write_raw(tiff_.get(), pieces_++, bytes.data(), std::ssize(bytes)) == std::ssize(bytes));
  }

  void write_directory() {
    errno = 0;
    require(TIFFWriteDirectory(tiff_.get()) == 1);
    pieces_ = 0;
  }

  void end_page() {
    queue_.then([this] { write_directory(); });
    if (levels_.empty()) return;
    queue_.drain();
    int shrink = 1;
    for (const std::unique_ptr<Level>& level : std::exchange(levels_, {})) {
      set_level_tags(tiff_.get(), page_, shrink *= 2);
      TIFFSetField(tiff_.get(), TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
      coding_.set_tags(tiff_.get(), level->halving.shape(), page_.samples);
      for (const TileSpool::Place place : level->tiles) {
        throw_if_interrupted();
        std::string bytes = spool_->at(place);
        write_piece(bytes);
      }
      write_directory();
    }
    spool_.reset();
  }

  EncoderTask task_;
  TiffCoding coding_;
  bool is_pyramid_;
  TiffComplaints complaints_;
  std::unique_ptr<TIFF, decltype(&drop_tiff)> tiff_{nullptr, drop_tiff};
  int pages_ = 0;
  /// Of the directory that is being written.
  std::uint32_t pieces_ = 0;
  FittedPage page_;
  std::optional<PieceCutter> cutter_;
  std::vector<std::unique_ptr<Level>> levels_;
  std::optional<TileSpool> spool_;
  /// Last, so that its threads end first.
  PieceQueue queue_;
};

}  // namespace

std::unique_ptr<RowEncoder> tiff_encoder(const EncoderTask& task) {
  return std::make_unique<TiffEncoder>(task);
}

}  // namespace cvocl
