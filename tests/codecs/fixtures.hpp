#pragma once

#include <string>
#include <vector>

#include "codecs/batch.hpp"
#include "core/text.hpp"

namespace cvocl::test {

/// How libjpeg is to write a file.
struct JpegStyle {
  int quality = 90;
  /// The blocks in an MCU.
  cv::Size luma{2, 2};
  cv::Size chroma{1, 1};
  bool optimised = false;
  /// In MCUs.
  int restart_interval = 0;
  bool progressive = false;
  bool one_huffman_table = false;
};

std::string make_jpeg(const cv::Mat& pixels, const JpegStyle& style = {});

/// Fewer and smaller cases for the simulator.
bool is_simulated();

/// One of noise, a photograph's stand-in, flat areas, stripes and hard edges.
cv::Mat some_picture(cv::RNG& random, cv::Size size, int channels);

/// A file, or else pixels.
struct CodecCase {
  std::string file;
  cv::Mat pixels;
  int orientation = 1;
};

struct CodecResult {
  /// Empty if the header parser or the device refused the file.
  cv::Mat pixels;
  std::string file;
  std::vector<Row> rows;
  bool needed_the_host = false;
};

/// All in one batch on the test device, through `chain`. What JPEG can hold is encoded too.
std::vector<CodecResult> through_device(const std::vector<CodecCase>& cases, int quality = 90,
                                        std::string_view chain = "copy", std::size_t most_group_size = 1024);

/// What libjpeg makes of it, upright. Empty if it finds a fault.
cv::Mat through_libjpeg(const CodecCase& file);

}  // namespace cvocl::test
