#include "codecs/fixtures.hpp"

#include <cstdio>
#include <cstdlib>
#include <opencv2/imgproc.hpp>

// clang-format off
#include <jpeglib.h>
// clang-format on

#include "codecs/jpeg/file_format.hpp"
#include "core/test_picture.hpp"
#include "graph/recipe.hpp"
#include "io/jpeg_bytes.hpp"
#include "jobs/pictures.hpp"
#include "support/device.hpp"

namespace cvocl::test {

std::string make_jpeg(const cv::Mat& pixels, const JpegStyle& style) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct codec{};
  codec.err = jpeg_std_error(&errors);
  jpeg_create_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &bytes, &size);
  codec.image_width = pixels.cols;
  codec.image_height = pixels.rows;
  codec.input_components = pixels.channels();
  codec.in_color_space = pixels.channels() == 1 ? JCS_GRAYSCALE : pixels.channels() == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&codec);
  // Below quality 24 this takes 16-bit quantisers.
  jpeg_set_quality(&codec, style.quality, FALSE);
  for (int i = 0; i < codec.num_components; ++i) {
    codec.comp_info[i].h_samp_factor = (i == 0 ? style.luma : style.chroma).width;
    codec.comp_info[i].v_samp_factor = (i == 0 ? style.luma : style.chroma).height;
    if (style.one_huffman_table) codec.comp_info[i].dc_tbl_no = codec.comp_info[i].ac_tbl_no = 0;
  }
  codec.optimize_coding = style.optimised ? TRUE : FALSE;
  codec.restart_interval = style.restart_interval;
  if (style.progressive) jpeg_simple_progression(&codec);
  jpeg_start_compress(&codec, TRUE);
  for (int y = 0; y < pixels.rows; ++y) {
    auto* row = const_cast<unsigned char*>(pixels.ptr(y));
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

bool is_simulated() {
  return device().info().platform == "Oclgrind";
}

cv::Mat some_picture(cv::RNG& random, cv::Size size, int channels) {
  cv::Mat picture(size, CV_8UC(channels));
  random.fill(picture, cv::RNG::UNIFORM, 0, 256);
  const cv::Scalar colour(random(256), random(256), random(256));
  switch (random(6)) {
    case 0:
      return picture;
    case 1:
      return picture.setTo(colour);
    case 2:
      return picture > 127;
    case 3:
      return cv::repeat(picture.row(0), size.height, 1);
    case 4:
      picture.rowRange(size.height / 4, size.height).setTo(colour);
      return picture;
    default:
      return test_picture(Shape::of(picture)) + picture / 32;
  }
}

std::vector<CodecResult> through_device(const std::vector<CodecCase>& cases, int quality,
                                        std::string_view chain, std::size_t most_group_size) {
  Target target = target_of(device().info());
  target.max_group_size = std::min(target.max_group_size, most_group_size);
  ocl::TripSite site(device());
  const OnDevice here = [&](const auto& work) { work(site); };
  ocl::ProgramTrials trials(here);
  const Recipe recipe(parse_chain(chain), {.numbers = true});
  std::vector<BatchItem> items;
  std::vector<std::size_t> indices;
  Pictures pictures({}, {}, {});
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const CodecCase& one = cases[index];
    BatchItem item{.fill = [&](cv::Mat& into) { one.pixels.copyTo(into); }};
    Shape shape = one.pixels.empty() ? Shape() : Shape::of(one.pixels);
    if (one.pixels.empty()) {
      const auto parsed = jpeg::parse_header(bytes_of(one.file));
      if (!std::holds_alternative<jpeg::Header>(parsed)) continue;
      const jpeg::Source& source =
          item.jpeg.emplace(jpeg::Source{std::get<jpeg::Header>(parsed), Turn::of(one.orientation)});
      shape = {source.header.size.width, source.header.size.height, source.header.components};
      if (source.turn.transpose) std::swap(shape.width, shape.height);
    }
    item.pictures = pictures.at(recipe.wiring(), {}, shape.size());
    const SharedGraph graph = recipe.graph(shape, shapes_of(item.pictures));
    item.plan = BatchPlan::make(graph, target, {}, trials);
    item.sinks.resize(graph->outputs.size());
    item.sinks[*graph->result_port()] = {
        .pixels = true, .jpeg = graph->result().depth == Depth::u8 && !graph->result().has_alpha()};
    items.push_back(std::move(item));
    indices.push_back(index);
  }

  std::vector<CodecResult> results(cases.size());
  ocl::Trip trip(&device(), 0);
  run_batch(items, DeviceCodec(target, trials), quality, trip, here,
            [&](std::size_t index, const BatchOutcome& outcome) {
              const BatchItem& item = items[index];
              CodecResult& result = results[indices[index]];
              result.needed_the_host = item.jpeg && !item.jpeg->entries.empty();
              if (outcome.is_refused) return;
              const Graph& graph = item.plan->graph();
              const std::size_t port = *graph.result_port();
              result.pixels = outcome.images[port].clone();
              result.rows = Readings(graph, outcome.tallies).rows();
              std::string room;
              if (item.sinks[port].jpeg)
                result.file = jpeg::assemble_file(graph.result(), quality, "", outcome.scans[port], room);
            });
  return results;
}

cv::Mat through_libjpeg(const CodecCase& file) {
  const cv::Mat stored = decode_jpeg(bytes_of(file.file));
  if (stored.empty()) return {};
  const Turn turn = Turn::of(file.orientation);
  cv::Mat upright(turn.transpose ? cv::Size(stored.rows, stored.cols) : stored.size(), stored.type());
  turn.place(stored, 0, upright);
  return upright;
}

}  // namespace cvocl::test
