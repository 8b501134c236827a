#include "io/still/libjpeg.hpp"

#include <array>
#include <cstdio>
#include <vector>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace cvocl {
namespace {

/// Turns libjpeg's failures into exceptions, and keeps its first complaint about the pixels.
struct Errors : jpeg_error_mgr {
  Errors() : jpeg_error_mgr{} {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) { throw JpegError(message(codec)); };
    emit_message = [](j_common_ptr codec, int level) {
      auto& self = *static_cast<Errors*>(codec->err);
      if (level >= 0 || self.msg_code == JWRN_JFIF_MAJOR || self.msg_code == JWRN_NOT_SEQUENTIAL) return;
      if (self.msg_code == JWRN_JPEG_EOF) self.error_exit(codec);
      if (self.fault.empty()) self.fault = message(codec);
    };
  }

  static std::string message(j_common_ptr codec) {
    std::array<char, JMSG_LENGTH_MAX> text{};
    codec->err->format_message(codec, text.data());
    return text.data();
  }

  std::string fault;
};

struct Destination : jpeg_destination_mgr {
  explicit Destination(OutputFile& output) : jpeg_destination_mgr{}, file(output) {
    init_destination = [](j_compress_ptr codec) { of(codec).flush(0); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      of(codec).flush(of(codec).block.size());
      return TRUE;
    };
    term_destination = [](j_compress_ptr codec) {
      of(codec).flush(of(codec).block.size() - of(codec).free_in_buffer);
    };
  }

  static Destination& of(j_compress_ptr codec) { return *static_cast<Destination*>(codec->dest); }
  void flush(std::size_t bytes) {
    file.write(block.data(), bytes);
    next_output_byte = block.data();
    free_in_buffer = block.size();
  }

  OutputFile& file;
  std::vector<JOCTET> block = std::vector<JOCTET>(1 << 16);
};

std::vector<JSAMPROW> row_pointers(cv::Mat& rows) {
  std::vector<JSAMPROW> pointers(rows.rows);
  for (int y = 0; y < rows.rows; ++y) pointers[y] = rows.ptr(y);
  return pointers;
}

/// Replaces the 1 in an EXIF entry of one number: its tag, its type (3 for 16 bits, 4 for 32), a count of 1.
void replace_exif_one(std::string& exif, int tag, int value) {
  const bool little_endian = exif.compare(6, 2, "II") == 0;
  const auto number = [&](int content, int bytes) {
    std::string text(bytes, '\0');
    for (int i = 0; i < bytes; ++i)
      text[little_endian ? i : bytes - 1 - i] = static_cast<char>(content >> 8 * i);
    return text;
  };
  for (const auto& [type, bytes] : {std::pair{3, 2}, {4, 4}}) {
    const std::string head = number(tag, 2) + number(type, 2) + number(1, 4);
    const std::size_t at = exif.find(head + number(1, bytes));
    if (at != std::string::npos) exif.replace(at + head.size(), bytes, number(value, bytes));
  }
}

/// libvips writes the metadata into a JPEG of one pixel, whose segments are then taken over.
void write_metadata(const vips::VImage& image, bool strip, jpeg_compress_struct& codec) {
  VipsBlob* blob = image.crop(0, 0, 1, 1).jpegsave_buffer(vips::VImage::option()->set("strip", strip));
  const std::unique_ptr<VipsArea, decltype(&vips_area_unref)> model(VIPS_AREA(blob), vips_area_unref);
  const auto* segment = static_cast<const unsigned char*>(model->data) + 2;
  while (segment[1] >= JPEG_APP0) {
    std::string content(segment + 4, segment + 2 + (segment[2] << 8 | segment[3]));
    if (segment[1] == JPEG_APP0 + 1 && content.starts_with("Exif")) {
      replace_exif_one(content, 0xA002, image.width());
      replace_exif_one(content, 0xA003, image.height());
    }
    jpeg_write_marker(&codec, segment[1], reinterpret_cast<const JOCTET*>(content.data()), content.size());
    segment += 4 + content.size();
  }
}

}  // namespace

struct JpegDecoder::State {
  ~State() { jpeg_destroy_decompress(&codec); }

  Errors errors;
  jpeg_decompress_struct codec{};
};

JpegDecoder::JpegDecoder(std::span<const unsigned char> file, int shrink)
    : state_(std::make_unique<State>()) {
  jpeg_decompress_struct& codec = state_->codec;
  codec.err = &state_->errors;
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, file.data(), file.size());
  jpeg_read_header(&codec, TRUE);
  // Stray bytes between the header's segments do no harm.
  state_->errors.fault.clear();
  codec.scale_num = 1;
  codec.scale_denom = shrink;
  jpeg_start_decompress(&codec);
}

JpegDecoder::~JpegDecoder() = default;

int JpegDecoder::width() const {
  return static_cast<int>(state_->codec.output_width);
}

void JpegDecoder::read(cv::Mat rows) {
  jpeg_decompress_struct& codec = state_->codec;
  if (rows.cols != width() || rows.channels() != codec.output_components ||
      codec.output_scanline + rows.rows > codec.output_height) {
    throw JpegError("it changed while it was read");
  }
  std::vector<JSAMPROW> pointers = row_pointers(rows);
  for (std::size_t done = 0; done < pointers.size();) {
    done += jpeg_read_scanlines(&codec, &pointers[done], pointers.size() - done);
  }
}

const std::string& JpegDecoder::fault() const {
  return state_->errors.fault;
}

void write_jpeg(const vips::VImage& image, const WriteOptions& options, OutputFile& file) {
  Errors errors;
  Destination destination(file);
  jpeg_compress_struct codec{};
  codec.err = &errors;
  jpeg_create_compress(&codec);
  const std::unique_ptr<jpeg_compress_struct, decltype(&jpeg_destroy_compress)> owner(&codec,
                                                                                      jpeg_destroy_compress);
  codec.dest = &destination;
  codec.image_width = image.width();
  codec.image_height = image.height();
  codec.input_components = image.bands();
  codec.in_color_space = image.bands() == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, options.quality, TRUE);
  if (options.quality >= kFullChromaQuality)
    codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
  codec.write_JFIF_header = FALSE;
  jpeg_start_compress(&codec, TRUE);
  write_metadata(image, options.strip, codec);
  for_each_band(image, 0, image.height(), [&](cv::Mat band, int /*top*/) {
    jpeg_write_scanlines(&codec, row_pointers(band).data(), band.rows);
  });
  jpeg_finish_compress(&codec);
}

}  // namespace cvocl
