#include "codecs/codec_check.hpp"

#include <opencv2/core.hpp>

#include "codecs/jpeg/file_format.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "io/jpeg_bytes.hpp"

namespace cvocl {
namespace {

constexpr int kCheckedQuality = 90;

}  // namespace

std::optional<std::string> check_codec(const DeviceCodec& codec, const Target& target,
                                       const OnDevice& on_device) {
  struct Sample {
    Shape shape;
    int quality;
    int orientation;
  };
  // Noise takes many bits, so that the first file's pieces fill two work-groups.
  static constexpr std::array kSamples{Sample{{109, 83, 3}, 100, 1}, Sample{{53, 37, 3}, 85, 6},
                                       Sample{{41, 19, 1}, 50, 3}};
  std::vector<std::string> files;
  files.reserve(kSamples.size());
  std::vector<cv::Mat> expected;
  std::vector<BatchItem> items;
  ocl::ProgramTrials trials(on_device);
  cv::RNG random(1);
  for (const Sample& sample : kSamples) {
    cv::Mat noise(sample.shape.size(), sample.shape.cv_type());
    random.fill(noise, cv::RNG::UNIFORM, 0, 256);
    const std::span<const unsigned char> file =
        bytes_of(files.emplace_back(encode_jpeg(noise, sample.quality)));
    const Turn turn = Turn::of(sample.orientation);
    cv::Mat& upright = expected.emplace_back(turn.transpose ? noise.cols : noise.rows,
                                             turn.transpose ? noise.rows : noise.cols, noise.type());
    turn.place(decode_jpeg(file), 0, upright);
    const auto header = jpeg::parse_header(file);
    if (!std::holds_alternative<jpeg::Header>(header)) return "this system's libjpeg writes other files";
    const auto graph = std::make_shared<const Graph>(bind_chain(parse_chain("copy"), Shape::of(upright)));
    items.push_back({.plan = BatchPlan::make(graph, target, {}, trials),
                     .jpeg = jpeg::Source{std::get<jpeg::Header>(header), turn},
                     .sinks = {{.pixels = true, .jpeg = true}}});
  }

  std::optional<std::string> fault;
  const auto compare = [&](std::size_t index, const BatchOutcome& outcome) {
    std::string room;
    if (outcome.is_refused || cv::norm(outcome.images[0], expected[index], cv::NORM_INF) != 0) {
      fault = "its decoded pixels differ from libjpeg's";
    } else if (jpeg::assemble_file(Shape::of(expected[index]), kCheckedQuality, "", outcome.scans[0], room) !=
               encode_jpeg(expected[index], kCheckedQuality)) {
      fault = "its encoded files differ from libjpeg's";
    }
  };
  try {
    ocl::Trip trip(nullptr, 0);
    run_batch(items, codec, kCheckedQuality, trip, on_device, compare);
  } catch (const DeviceError& error) {
    return error.what();
  }
  return fault;
}

}  // namespace cvocl
