// libvips leaves a PNG's rows unfiltered and gives them to zlib, which for a photograph takes several times
// as long and makes a larger file.

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <opencv2/core/utility.hpp>
#include <optional>

#include "core/text.hpp"
#include "io/encode_settings.hpp"
#include "io/still/pieces.hpp"
#include "io/still/png_chunks.hpp"
#include "io/still/png_packing.hpp"
#include "io/still/row_encoder.hpp"

namespace cvocl {
namespace {

std::string png_header_chunk(const Shape& shape) {
  const int colour_type = (shape.has_colour() ? 2 : 0) + (shape.has_alpha() ? 4 : 0);
  return whole_png_chunk("IHDR", big_endian_bytes(shape.width) + big_endian_bytes(shape.height) +
                                     std::string{static_cast<char>(8 * shape.sample_bytes()),
                                                 static_cast<char>(colour_type), 0, 0, 0});
}

class PngEncoder : public RowEncoder {
 public:
  explicit PngEncoder(const EncoderTask& task)
      : file_(task.file), level_(number_setting(task.options.encode, "level")) {}

  void begin_page(const FittedPage& page) override {
    shape_ = page.shape;
    unwritten_ = std::string(kPngSignature) + png_header_chunk(shape_) + page.head;
  }

  void write(const cv::Mat& rows) override {
    if (rows.rows == shape_.height && is_quickest_whole()) return write_whole(rows);
    if (!cutter_) start_pieces();
    cutter_->add(rows);
  }

  void finish() override {
    if (queue_) {
      queue_->drain();
      constexpr std::string_view kEmptyLastBlock{"\x03\x00", 2};
      unwritten_ += whole_png_chunk("IDAT", std::string(kEmptyLastBlock) + big_endian_bytes(checksum_));
    }
    unwritten_ += whole_png_chunk("IEND", "");
    file_.write(unwritten_.data(), unwritten_.size());
  }

 private:
  /// Up to this size a picture is always one piece.
  static constexpr std::size_t kSmallBytes = 8 << 20;

  /// One piece is half the work of several, but needs a copy of the picture and cannot be interrupted.
  [[nodiscard]] bool is_quickest_whole() const {
    return shape_.bytes() <= kSmallBytes ||
           (shape_.bytes() <= kMostBytesForLibdeflate && cv::getNumThreads() == 1 && level_ <= 6);
  }

  void write_data(std::span<const unsigned char> data) {
    // Some readers refuse a chunk of several megabytes.
    constexpr std::size_t kChunkBytes = 1 << 20;
    for (std::size_t at = 0; at < data.size(); at += kChunkBytes) {
      const PngChunk chunk{"IDAT", data.subspan(at, std::min(kChunkBytes, data.size() - at))};
      unwritten_ += png_chunk_head(chunk);
      file_.write(unwritten_.data(), unwritten_.size());
      file_.write(chunk.data.data(), chunk.data.size());
      unwritten_ = png_chunk_tail(chunk);
    }
  }

  void write_whole(const cv::Mat& pixels) {
    const cv::Mat stream = packed_picture(pixels, level_);
    write_data({stream.data, stream.total()});
  }

  void start_pieces() {
    if (shape_.bytes() <= kSmallBytes) {
      cutter_.emplace(shape_, shape_.size(), [this](const cv::Mat& pixels) { write_whole(pixels); });
      return;
    }
    constexpr std::size_t kPieceBytes = 768 << 10;
    constexpr std::string_view kZlibHeader = "\x78\x9C";
    const int rows = std::max(1, static_cast<int>(kPieceBytes / (shape_.bytes() / shape_.height)));
    write_data(bytes_of(kZlibHeader));
    queue_.emplace();
    cutter_.emplace(shape_, cv::Size(shape_.width, rows), [this](const cv::Mat& piece) { add_piece(piece); });
  }

  void add_piece(const cv::Mat& piece) {
    const std::size_t bytes = Shape::of(piece).bytes() + piece.rows;
    const auto checksum = std::make_shared<std::uint32_t>();
    queue_->add(
        bytes, [piece, checksum, level = level_] { return packed_rows(piece, level, *checksum); },
        [this, checksum, bytes](const std::string& blocks) {
          checksum_ = adler32_combine(checksum_, *checksum, static_cast<z_off_t>(bytes));
          write_data(bytes_of(blocks));
        });
  }

  OutputFile& file_;
  std::optional<int> level_;
  Shape shape_;
  /// What lies between the chunks' data, which spares small writes.
  std::string unwritten_;
  std::uint32_t checksum_ = 1;
  std::optional<PieceCutter> cutter_;
  std::optional<PieceQueue> queue_;
};

}  // namespace

std::unique_ptr<RowEncoder> png_encoder(const EncoderTask& task) {
  return std::make_unique<PngEncoder>(task);
}

}  // namespace cvocl
