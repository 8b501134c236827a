#include "io/still/decoders/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/still/decoders/camera_raw.hpp"
#include "io/still/decoders/jpeg_decoder.hpp"
#include "io/still/decoders/npy_decoder.hpp"
#include "io/still/decoders/pnm_decoder.hpp"
#include "io/still/decoders/tiff_decoder.hpp"
#include "io/still/decoders/vips_decoder.hpp"

namespace cvocl {

cv::Size Reading::checked_size(std::uint64_t width, std::uint64_t height) const {
  constexpr std::uint64_t kLongestSide = 10'000'000;
  if (width == 0 || height == 0) refuse(fmt::format("it is {}x{}, and so has no pixels", width, height));
  if (std::max(width, height) > kLongestSide) {
    refuse(
        fmt::format("{}x{} is over the limit of 10,000,000 pixels a side; cut it into parts", width, height));
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

void Reading::check_pixels(cv::Size size, double pixels, int pages) const {
  if (pixels <= static_cast<double>(options.max_pixels)) return;
  refuse(fmt::format("{}x{}{} is over the limit of {:g} megapixels; raise it with --max-pixels", size.width,
                     size.height, pages > 1 ? fmt::format(" on {} pages", pages) : "",
                     options.max_pixels / 1e6));
}

void Reading::check_level(int level_count) const {
  if (options.level < level_count) return;
  refuse(level_count == 1
             ? fmt::format("it is no pyramid, and so has no --level {}; use resize", options.level)
             : fmt::format("it has no --level {}; its levels are 0..{}", options.level, level_count - 1));
}

std::vector<int> Reading::chosen_channels(int count) const {
  const bool exist = std::ranges::all_of(options.channels, [&](int channel) { return channel < count; });
  return exist && options.channels.size() <= 4 ? options.channels : std::vector<int>();
}

FileBytes file_bytes_of(const Reading& reading) {
  const InputFile* file = reading.file.get();
  if (file == nullptr) return {};
  return {file->size(), [file](std::uint64_t start, std::size_t count) { return file->text(start, count); }};
}

vips::VImage Page::fields() {
  return vips::VImage(vips_image_new_matrix(1, 1));
}

Metadata Page::metadata(Reading& reading) {
  vips::VImage image = fields();
  if (const int first = reading.options.pages.start; first > 0 && has_field(image, "delay")) {
    std::vector<int> delays = image.get_array_int("delay");
    delays.erase(delays.begin(), delays.begin() + std::min<std::ptrdiff_t>(first, std::ssize(delays) - 1));
    image = image.copy();
    image.set("delay", delays);
  }
  if (shape.depth == Depth::f32 && white && *white > 1) {
    // Such a chain leaves samples on their scale, and a map's two channels are multiplied back anyway.
    if (reading.options.independent_channels) {
      samples.factor = *white;
    } else if (reading.options.channels != std::vector{0, 1}) {
      reading.warn(
          fmt::format("its integers are divided by {:.0f}, so that 1 is white; to work on the numbers "
                      "themselves, first copy it to a .npy or TIFF",
                      *white));
    }
  }
  const bool has_later_pages = reading.options.pages == cv::Range::all() || reading.options.pages.size() > 1;
  return lasting_metadata(
      {image, file_bytes_of(reading), shape, tiff_directory, has_later_pages, reading.omits_palette},
      channels, samples);
}

std::vector<int> Page::pick_channels(Reading& reading, int count, bool last_is_alpha) {
  const ReadOptions& options = reading.options;
  const bool has_spare = count % 2 == 0 && !last_is_alpha && options.channels.empty();
  if (count > 4) channels = {count, false, reading.chosen_channels(count)};
  std::vector<int> picked = channels ? channels->chosen : std::vector<int>();
  if (options.labels && (picked.empty() ? count : picked.size()) > 1) {
    reading.refuse(fmt::format(
        "--labels needs one channel or a palette, and it has {} channels; leave the option out", count));
  }
  if (picked.empty()) {
    picked.resize(std::min(count, 4));
    std::iota(picked.begin(), picked.end(), 0);
    if (count > 4) {
      picked.pop_back();
      reading.warn(fmt::format("it has {} channels; only the first 3 are read", count));
    } else if (has_spare && options.independent_channels) {
      shape.order = ChannelOrder::independent;
      samples.has_spare_channel = true;
    } else if (has_spare) {
      picked.pop_back();
      reading.warn(fmt::format(
          "the last of its {} channels is no alpha, and is left out; channel:{} takes it", count, count - 1));
    }
  }
  shape.channels = static_cast<int>(picked.size());
  return picked;
}

std::unique_ptr<Decoder> open_decoder(Reading& reading) {
  const std::string start = reading.file->text(0, 16);
  std::unique_ptr<Decoder> decoder;
  if (start.starts_with("\xFF\xD8")) {
    decoder = open_jpeg(reading);
  } else if (starts_as_camera_raw(start)) {
    refuse_camera_raw(*reading.file);
  } else if (starts_as_tiff(start)) {
    decoder = open_tiff(reading);
  } else if (starts_as_pnm(start)) {
    decoder = open_pnm(reading);
  } else if (start.starts_with(kNpySignature)) {
    decoder = open_npy(reading);
  }
  return decoder ? std::move(decoder) : open_with_vips(reading);
}

}  // namespace cvocl
