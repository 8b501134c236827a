#include "filters/common/cube_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>

#include "core/error.hpp"
#include "core/param.hpp"
#include "core/quotes.hpp"
#include "filters/common/text_file.hpp"

namespace cvocl {
namespace {

/// Room for the largest cube at 17 digits a number.
constexpr std::size_t kMostMebibytes = 160;
/// Far beyond any colour, and small enough for sums of floats.
constexpr double kLargestNumber = 1e30;
/// The table's size is divided by it, and must stay a float.
constexpr float kNarrowestDomain = 1e-30F;
/// Video's black and white are 64 and 940 of 1023.
constexpr double kVideoBlack = 64.0 / 1023;
constexpr double kVideoSpan = (940.0 - 64) / 1023;

using Words = std::span<const std::string_view>;

class CubeParser {
 public:
  explicit CubeParser(std::string path) : path_(std::move(path)) {}

  ColourTable parse(std::string_view text) && {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      ++line_;
      read_line(line.substr(0, line.find('#')));
    }
    if (table_.size == 0) refuse("the file ends with no LUT_1D_SIZE or LUT_3D_SIZE; is it a .cube file?");
    if (table_.entries.size() < wanted_entries()) {
      refuse(fmt::format("the file ends after {} of its {} colours; export it again", table_.entries.size(),
                         wanted_entries()));
    }
    // The picture's black and white are 0 and 1, as in Resolve.
    const auto widen = [](cv::Vec3f& colour) {
      for (float& level : colour.val) {
        level = static_cast<float>(
            std::clamp((level - kVideoBlack) / kVideoSpan, -kLargestNumber / 2, kLargestNumber / 2));
      }
    };
    if (takes_video_range_) {
      widen(table_.domain_min);
      widen(table_.domain_max);
    }
    if (gives_video_range_) std::ranges::for_each(table_.entries, widen);
    for (int c = 0; c < 3; ++c) {
      if (table_.domain_max[c] - table_.domain_min[c] >= kNarrowestDomain) continue;
      line_ = domain_line_;
      refuse("the domain is empty; each maximum must be over its minimum");
    }
    return std::move(table_);
  }

 private:
  [[noreturn]] void refuse(std::string_view fault) const {
    throw UsageError(fmt::format("{}:{}: {}", path_, std::max(line_, 1), fault));
  }

  [[nodiscard]] std::size_t wanted_entries() const {
    const auto size = static_cast<std::size_t>(table_.size);
    return table_.is_cube ? size * size * size : size;
  }

  void read_line(std::string_view line) {
    words_.clear();
    for (std::size_t start = 0; (start = line.find_first_not_of(" \t", start)) != std::string_view::npos;) {
      start += words_.emplace_back(line.substr(start, line.find_first_of(" \t", start) - start)).size();
    }
    if (words_.empty()) return;
    if (std::isalpha(static_cast<unsigned char>(words_[0][0])) == 0) return read_entry();
    std::string keyword(words_[0]);
    std::ranges::transform(keyword, keyword.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    read_keyword(keyword, Words(words_).subspan(1));
  }

  void read_keyword(const std::string& keyword, Words values) {
    if (keyword == "LUT_1D_SIZE" || keyword == "LUT_3D_SIZE") {
      read_size(keyword == "LUT_3D_SIZE", numbers(values, 1)[0]);
    } else if (keyword == "DOMAIN_MIN" || keyword == "DOMAIN_MAX") {
      (keyword == "DOMAIN_MIN" ? table_.domain_min : table_.domain_max) = numbers(values, 3);
      domain_line_ = line_;
    } else if (keyword == "LUT_1D_INPUT_RANGE" || keyword == "LUT_3D_INPUT_RANGE") {
      const cv::Vec3f range = numbers(values, 2);
      table_.domain_min = cv::Vec3f::all(range[0]);
      table_.domain_max = cv::Vec3f::all(range[1]);
      domain_line_ = line_;
    } else if (keyword == "LUT_IN_VIDEO_RANGE" || keyword == "LUT_OUT_VIDEO_RANGE") {
      (keyword == "LUT_IN_VIDEO_RANGE" ? takes_video_range_ : gives_video_range_) =
          values.empty() || numbers(values, 1)[0] != 0;
    } else if (keyword != "TITLE") {
      refuse(fmt::format(
          "{} is neither a number nor a keyword that cvocl knows; correct it, or put # before the line",
          in_quotes(words_[0].substr(0, 40))));
    }
  }

  void read_size(bool is_cube, float size) {
    if (table_.size != 0)
      refuse("a second size; a file can hold one table, so save a shaper curve in a file of its own");
    const int largest = is_cube ? kLargestCube : kLongestCurve;
    if (size < 2 || size > static_cast<float>(largest) || size != std::floor(size)) {
      refuse(fmt::format("the size is {}; export the table with a whole size in 2..{}", size, largest));
    }
    table_.is_cube = is_cube;
    table_.size = static_cast<int>(size);
  }

  void read_entry() {
    const cv::Vec3f colour = numbers(words_, 3);
    if (table_.size == 0) refuse("a colour before the size; put LUT_1D_SIZE or LUT_3D_SIZE above it");
    if (table_.entries.size() == wanted_entries()) {
      refuse(fmt::format("more than the {} colours that a size of {} takes; correct the size",
                         wanted_entries(), table_.size));
    }
    table_.entries.push_back(colour);
  }

  [[nodiscard]] cv::Vec3f numbers(Words words, std::size_t count) const {
    cv::Vec3f values;
    for (std::size_t i = 0; i < std::min(words.size(), count); ++i) {
      const std::optional<double> number = parse_number(words[i]);
      if (!number || std::abs(*number) > kLargestNumber) {
        refuse(fmt::format("{} is not a usable number; write them like 0.25, with spaces between",
                           in_quotes(words[i].substr(0, 40))));
      }
      values.val[i] = static_cast<float>(*number);
    }
    if (words.size() != count)
      refuse(fmt::format("this line needs {} numbers and has {}", count, words.size()));
    return values;
  }

  std::string path_;
  ColourTable table_;
  std::vector<std::string_view> words_;
  int line_ = 0;
  int domain_line_ = 0;
  bool takes_video_range_ = false;
  bool gives_video_range_ = false;
};

}  // namespace

ColourTable read_cube_file(const std::string& path) {
  return CubeParser(path).parse(read_text_file(path, kMostMebibytes, "export a smaller table"));
}

}  // namespace cvocl
