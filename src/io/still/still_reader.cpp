#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>
#include <numeric>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "io/interrupt.hpp"
#include "io/metadata_changes.hpp"
#include "io/still.hpp"
#include "io/still/decoders/decoder.hpp"
#include "io/still/decoders/vips_decoder.hpp"
#include "io/still/libjpeg.hpp"
#include "io/still/metadata/of_pages.hpp"
#include "io/test_input.hpp"

namespace cvocl {
namespace {

class TestPage : public Page {
 public:
  TestPage(Reading& reading, const Shape& drawn) : drawn_(drawn) {
    shape = drawn;
    kind_that_is_read_whole = "a test picture";
    if (reading.options.labels) throw UsageError("a test picture holds no --labels; leave the option out");
  }

  void read(cv::Rect area, cv::Mat pixels) override { test_picture(drawn_)(area).copyTo(pixels); }

 private:
  Shape drawn_;
};

class TestDecoder : public Decoder {
 public:
  TestDecoder(Reading& reading, const Shape& shape) : reading_(reading), shape_(shape) {
    format = &find_format("png");
    reading.check_level(1);
  }

  std::unique_ptr<Page> open(int) override { return std::make_unique<TestPage>(reading_, shape_); }

 private:
  Reading& reading_;
  Shape shape_;
};

/// Whether a codec's complaint is about a size, which a sound file may have.
bool tells_of_limit(std::string_view cause) {
  constexpr std::array kWords{"too large", "too big", "limit", "maximum supported", "maximum image size"};
  const std::string text = lower_case(cause);
  return std::ranges::any_of(kWords, [&](const char* word) { return text.find(word) != std::string::npos; });
}

Metadata upright_metadata(Page& page, Reading& reading) {
  const cv::Size size = page.shape.size();
  const cv::Size full = page.tiff_directory != 0 ? page.tiff_full_size : size * (1 << reading.options.level);
  const cv::Matx23d to_level(1.0 * size.width / full.width, 0, 0, 0, 1.0 * size.height / full.height, 0);
  return moved_metadata(moved_metadata(page.metadata(reading), {to_level, full, size}),
                        movement_of(page.turn, size));
}

}  // namespace

struct StillReader::State {
  Reading reading;
  std::unique_ptr<Decoder> decoder;
  Metadata metadata;
  /// The file's pages that the reader shows.
  cv::Range shown;
  /// Of each of those, as far as they are known.
  std::vector<double> pixels_of_pages;
  double pixels_in_all = 0;
  /// Among those shown.
  int number = 0;
  std::unique_ptr<Page> page;

  [[noreturn]] void fail_in_codec(std::string_view cause) const {
    throw_if_interrupted();
    reading.refuse(tells_of_limit(cause)
                       ? fmt::format("it is over a limit of its codec ({}); save it as a TIFF", cause)
                       : fmt::format("it is damaged, cut short or of an unsupported kind ({})", cause));
  }

  template <class Action>
  void guarded(const Action& action) const {
    try {
      action();
    } catch (const vips::VError&) {
      fail_in_codec(take_vips_error());
    } catch (const JpegError& error) {
      fail_in_codec(error.what());
    } catch (const DamagedFile& error) {
      fail_in_codec(error.what());
    }
  }

  void open() {
    if (!reading.file && is_test_input(reading.path)) {
      decoder = std::make_unique<TestDecoder>(reading, test_input_shape(reading.path));
    } else {
      if (!reading.file) reading.file = std::make_shared<InputFile>(reading.path);
      decoder = open_decoder(reading);
    }
    choose_pages();
    pixels_of_pages.resize(shown.size());
    for (int i = 0; i < shown.size(); ++i) {
      throw_if_interrupted();
      if (const std::optional<cv::Size> size = decoder->size_of(shown.start + i)) count_pixels(i, *size);
    }
    open_page(0);
    metadata = upright_metadata(*page, reading);
    if (!metadata->descriptions.pages_differ || shown.size() == 1) return;
    std::vector<Metadata> pages;
    Reading alone = reading;
    for (int i = shown.start; i < shown.end; ++i) {
      throw_if_interrupted();
      alone.options.pages = {i, i + 1};
      pages.push_back(upright_metadata(*decoder->open(i), alone));
    }
    metadata = with_own_pages(metadata, pages);
  }

  void choose_pages() {
    const cv::Range wanted = reading.options.pages;
    const int count = decoder->page_count;
    shown = {std::max(wanted.start, 0), std::min(wanted.end, count)};
    if (shown.start < shown.end && (wanted.end <= count || wanted.end == INT_MAX)) return;
    const std::string pages = count == 1 ? "only page 0" : fmt::format("pages 0..{}", count - 1);
    // The warnings tell of pictures that the file has and the decoder cannot reach.
    const std::string limit = reading.warnings.empty() ? "it has " + pages : pages + " can be read";
    if (shown.start >= shown.end) {
      reading.refuse(fmt::format("--pages starts at {}, and {}{}{}", shown.start, limit,
                                 reading.warnings.empty() ? "" : ": ", fmt::join(reading.warnings, "; ")));
    }
    reading.warn(fmt::format("--pages ends at {}, and {}", wanted.end - 1, limit));
  }

  void count_pixels(int index, cv::Size size) {
    const double pixels = 1.0 * size.width * size.height;
    pixels_in_all += pixels - std::exchange(pixels_of_pages[index], pixels);
    reading.check_pixels(size, pixels_in_all, index + 1);
  }

  void open_page(int index) {
    page = decoder->open(shown.start + index);
    number = index;
    count_pixels(index, page->shape.size());
    const std::optional<FileChannels> first = file_channels_of(metadata);
    if (first && !first->chosen.empty() && (!page->channels || page->channels->count != first->count))
      reading.refuse("its pages differ in their number of channels");
  }

  void read_upright(cv::Mat& pixels) const {
    const Shape& stored = page->shape;
    if (page->turn == Turn{}) return page->read({{}, stored.size()}, pixels);
    // A JPEG's bands stay in the cache on their way.
    const int step =
        page->kind_that_is_read_whole && decoder->format->name != "JPEG" ? stored.height : kBandRows;
    const cv::Mat band(step, stored.width, stored.cv_type());
    for (int top = 0; top < stored.height; top += step) {
      const cv::Mat rows = band.rowRange(0, std::min(step, stored.height - top));
      page->read({0, top, rows.cols, rows.rows}, rows);
      page->turn.place(rows, top, pixels);
    }
  }
};

StillReader::StillReader(const std::string& path, const ReadOptions& options)
    : state_(std::make_unique<State>(State{{path, options}})) {
  start_codecs();
  state_->guarded([&] { state_->open(); });
}

StillReader::StillReader(const std::string& name, std::span<const unsigned char> bytes,
                         const ReadOptions& options)
    : state_(std::make_unique<State>(State{{name, options, std::make_shared<InputFile>(name, bytes)}})) {
  start_codecs();
  state_->guarded([&] { state_->open(); });
}

StillReader::~StillReader() = default;

const StillFormat& StillReader::format() const {
  return *state_->decoder->format;
}

int StillReader::page_count() const {
  return state_->shown.size();
}

Metadata StillReader::metadata() const {
  return state_->metadata;
}

const Warnings& StillReader::warnings() const {
  return state_->reading.warnings;
}

void StillReader::seek(int page) {
  if (page != state_->number) state_->guarded([&] { state_->open_page(page); });
}

void StillReader::shrink_toward(cv::Size size) {
  // The codec averages whole blocks, so the resize that follows needs room to smooth them.
  constexpr double kMargin = 1.5;
  const double room =
      std::min(1.0 * shape().width / size.width, 1.0 * shape().height / size.height) / kMargin;
  if (room < 2) return;
  const int factor = room >= 8 ? 8 : room >= 4 ? 4 : 2;
  const cv::Size full = shape().size();
  state_->guarded([&] { state_->page->shrink(factor); });
  if (shape().size() == full) return;
  const cv::Matx23d shrinking(1.0 / factor, 0, 0, 0, 1.0 / factor, 0);
  state_->metadata = moved_metadata(state_->metadata, {shrinking, full, shape().size()});
}

Shape StillReader::shape() const {
  const Shape& stored = state_->page->shape;
  return state_->page->turn.transpose ? stored.with_size({stored.height, stored.width}) : stored;
}

std::optional<double> StillReader::stored_white() const {
  return state_->page->white;
}

FrameTime StillReader::time() const {
  const State& s = *state_;
  const std::vector<int>& delays = s.decoder->delays_ms;
  const auto delay_of = [&](int page) { return delays.begin() + std::min<std::size_t>(page, delays.size()); };
  return {s.number,
          std::accumulate(delay_of(s.shown.start), delay_of(s.shown.start + s.number), 0.0F) / 1000};
}

void StillReader::read(cv::Mat& pixels) {
  pixels.create(shape().size(), shape().cv_type());
  state_->guarded([&] { state_->read_upright(pixels); });
}

std::optional<std::string> StillReader::kind_that_is_read_whole() const {
  const Page& page = *state_->page;
  if (page.kind_that_is_read_whole || page.turn == Turn{}) return page.kind_that_is_read_whole;
  return "an image that is stored turned or mirrored";
}

void StillReader::read(cv::Rect area, cv::Mat& pixels) {
  pixels.create(area.size(), shape().cv_type());
  state_->guarded([&] { state_->page->read(area, pixels); });
}

std::optional<StoredJpeg> StillReader::stored_jpeg() const {
  if (!state_->page->is_plain_jpeg()) return std::nullopt;
  StoredJpeg stored{{}, state_->page->turn};
  state_->guarded([&] { stored.bytes = state_->reading.file->bytes(); });
  return stored;
}

Still read_still(const std::string& path, const ReadOptions& options) {
  StillReader reader(path, options);
  cv::Mat pixels;
  reader.read(pixels);
  return {pixels, reader.metadata(), reader.page_count(), reader.warnings()};
}

const StillFormat* sniff_format(const std::string& path) {
  start_codecs();
  return format_known_to_vips(path);
}

}  // namespace cvocl
