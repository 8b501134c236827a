// The formats that are a header and then the samples.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <vector>

#include "io/still/decoders/npy_decoder.hpp"
#include "io/still/row_encoder.hpp"
#include "io/still/stored_rows.hpp"

namespace cvocl {
namespace {

void write_samples(const cv::Mat& rows, OutputFile& file) {
  const cv::Mat joined = rows.isContinuous() ? rows : rows.clone();
  file.write(joined.data, joined.total() * joined.elemSize());
}

class PnmEncoder : public RowEncoder {
 public:
  explicit PnmEncoder(const EncoderTask& task)
      : file_(task.file), has_bits_(task.options.format->name == "PBM") {}

  void begin_page(const FittedPage& page) override {
    const Shape& shape = page.shape;
    const std::string header = has_bits_ ? fmt::format("P4\n{} {}\n", shape.width, shape.height)
                                         : fmt::format("P{}\n{} {}\n{}\n", shape.has_colour() ? 6 : 5,
                                                       shape.width, shape.height, int(shape.white()));
    file_.write(header.data(), header.size());
  }
  void write(const cv::Mat& rows) override {
    write_samples(has_bits_ ? ink_bits(rows) : big_endian_rows(rows, room_), file_);
  }
  void finish() override {}

 private:
  OutputFile& file_;
  bool has_bits_;
  cv::Mat room_;
};

class NpyEncoder : public RowEncoder {
 public:
  explicit NpyEncoder(const EncoderTask& task) : file_(task.file) {}

  void begin_page(const FittedPage& page) override {
    shape_ = page.shape;
    is_shifted_ = page.samples.type != StoredSamples::Type::as_in_frames;
    factor_ = page.samples.factor;
    has_alpha_ = shape_.has_alpha() && !page.samples.has_spare_channel;
    if (++pages_ == 1) write_header();
  }
  void write(const cv::Mat& rows) override {
    const cv::Mat stored = is_shifted_ || factor_ != 1 ? rows.clone() : rows;
    if (is_shifted_) make_signed(stored);
    if (factor_ != 1) stored.convertTo(stored, -1, factor_);
    write_samples(stored, file_);
  }
  void finish() override {
    if (lseek(file_.descriptor(), 0, SEEK_SET) != 0) file_.fail(errno);
    write_header();
  }

 private:
  /// It has one length for any shape, so that it can be written again once the pages are counted.
  void write_header() {
    constexpr std::string_view kStart{"\x93NUMPY\x01\x00\x76\x00", 10};
    std::vector sizes{shape_.height, shape_.width};
    if (pages_ > 1) sizes.insert(sizes.begin(), pages_);
    // A last size of up to four would be taken for the channels.
    if (shape_.channels > 1 || (pages_ > 1 && shape_.width <= 4)) sizes.push_back(shape_.channels);
    const char order = shape_.depth == Depth::u8                    ? '|'
                       : std::endian::native == std::endian::little ? '<'
                                                                    : '>';
    const char kind = shape_.depth == Depth::f32                  ? 'f'
                      : shape_.depth == Depth::i32 || is_shifted_ ? 'i'
                                                                  : 'u';
    const std::string fields = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}{}",
                                           order, kind, shape_.sample_bytes(), fmt::join(sizes, ", "),
                                           has_alpha_ && kind != 'u' ? kNpyAlphaMark : "");
    const std::string header = fmt::format("{}{:<117}\n", kStart, fields);
    file_.write(header.data(), header.size());
  }

  OutputFile& file_;
  Shape shape_;
  bool is_shifted_ = false;
  bool has_alpha_ = false;
  double factor_ = 1;
  int pages_ = 0;
};

}  // namespace

std::unique_ptr<RowEncoder> pnm_encoder(const EncoderTask& task) {
  return std::make_unique<PnmEncoder>(task);
}

std::unique_ptr<RowEncoder> npy_encoder(const EncoderTask& task) {
  return std::make_unique<NpyEncoder>(task);
}

}  // namespace cvocl
