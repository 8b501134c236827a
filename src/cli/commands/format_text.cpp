#include "cli/commands/format_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "cli/terminal/table.hpp"
#include "io/encode_settings.hpp"
#include "io/video_format.hpp"
#include "tools/json.hpp"

namespace cvocl::cli {
namespace {

/// As the manual's table has them.
tools::Json facts_of(const StillFormat& format) {
  constexpr std::array kDepths{"8 bits", "16 bits", "float", "float"};
  constexpr std::array kAlphas{"no", "on or off", "yes"};
  constexpr std::array kPages{"one", "many", "animation"};
  const bool is_heif = format.name == "HEIC" || format.name == "AVIF";
  return {{"samples", format.name == "PBM" ? "1 bit"
                      : is_heif            ? "12 bits"
                                           : kDepths.at(static_cast<int>(format.deepest))},
          {"alpha", kAlphas.at(static_cast<int>(format.alpha))},
          {"pages", kPages.at(static_cast<int>(format.pages))}};
}

/// False unless it is a well-known format that cvocl does not write.
bool print_unwritten_format(const std::string& extension, bool as_json) {
  struct Unwritten {
    std::vector<std::string_view> extensions;
    std::string_view treatment;
  };
  static const std::vector<Unwritten> kFormats{
      {{"exr"},
       "Only read, as half floats: the colour and alpha of its first part. A TIFF holds the result."},
      {{"hdr", "pfm"}, "Only read, as floats. A TIFF holds the result."},
      {{"fits", "fit"}, "Only read: its first image."},
      {{"pdf"}, "Only read: each page is drawn at 72 dpi. For a scan, extract the pictures with pdfimages."},
      {{"svg"}, "Only read: it is drawn at its own size."},
      {{"svs", "ndpi"}, "Only read, through OpenSlide, as RGB. --level takes a smaller copy."},
      {{"psd"}, "Only read: the merged picture, and not its layers."},
      {{"apng", "mpo"}, "Only read, and only its first picture."},
      {{"j2k", "pam", "pcx", "tga", "ico", "dcm"}, "Only read."},
      {{"dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2", "pef"},
       "Refused, as a camera's raw file. Develop it to a TIFF first."}};
  const auto found = std::ranges::find_if(kFormats, [&](const Unwritten& format) {
    return std::ranges::count(format.extensions, extension) > 0;
  });
  if (found == kFormats.end()) return false;
  if (as_json) {
    print_json({{"format", extension}, {"treatment", found->treatment}, {"settings", tools::Json::array()}});
  } else {
    print(fmt::format("{}\n  {}\n", styled(Style::bold, "." + extension), found->treatment));
  }
  return true;
}

}  // namespace

bool print_format_help(const std::string& word, bool as_json) {
  const StillFormat* still = format_of_path("a." + plain_extension(word));
  if (still == nullptr && word != kVideoFormat && !is_video_extension(word))
    return print_unwritten_format(plain_extension(word), as_json);
  const std::string_view name = still != nullptr       ? still->name
                                : word == kVideoFormat ? kVideoFormat
                                                       : encode_format_of_container(word);
  tools::Json document{{"format", name}, {"settings", tools::Json::array()}};
  std::string text = styled(Style::bold, std::string(name));
  if (still != nullptr) {
    const tools::Json facts = facts_of(*still);
    document["extensions"] = still->extensions;
    document.update(facts);
    text += fmt::format(" (.{})\n", fmt::join(still->extensions, ", ."));
    for (const auto& fact : facts.items())
      text += fmt::format("  {:<8} {}\n", fact.key(), fact.value().get<std::string>());
  } else {
    text += "\n";
  }

  Table table({"setting", "takes", "default", ""});
  for (const EncodeKey& key : encode_keys()) {
    if (key.format != name) continue;
    const Param& param = key.param;
    const std::string fallback = param.fallback.value_or("");
    table.add({{param.name, Style::cyan}, key.is_switch() ? "" : param.range(), fallback, param.help});
    document["settings"].push_back({{"name", param.name},
                                    {"takes", param.range()},
                                    {"default", tools::or_null(fallback)},
                                    {"help", param.help}});
  }
  text += document["settings"].empty() ? "\nIt has no settings for --encode.\n"
                                       : "\nFor --encode KEY[=VALUE]:KEY[=VALUE]...\n" + table.text();
  as_json ? print_json(document) : print(text);
  return true;
}

}  // namespace cvocl::cli
