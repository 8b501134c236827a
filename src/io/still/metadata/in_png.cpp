#include <fmt/format.h>
#include <glib.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>
#include <sstream>

#include "core/text.hpp"
#include "io/still/metadata/containers.hpp"
#include "io/still/metadata/exif.hpp"
#include "io/still/metadata/photoshop.hpp"
#include "io/still/metadata/stated_colour.hpp"
#include "io/still/metadata/xml.hpp"
#include "io/still/png_chunks.hpp"

namespace cvocl {
namespace {

using Chunk = Descriptions::Chunk;

constexpr std::string_view kXmpKey = "XML:com.adobe.xmp";
constexpr std::string_view kRawProfileKey = "Raw profile type ";

/// Takes its length from `budget`. Empty if it is damaged or longer.
std::string inflated_text(std::string_view stream, std::size_t& budget) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  for (std::size_t room = 4096;; room *= 4) {
    std::string text(std::min(room, budget), '\0');
    std::size_t size = 0;
    const libdeflate_result result = libdeflate_zlib_decompress(
        decompressor.get(), stream.data(), stream.size(), text.data(), text.size(), &size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE && room < budget) continue;
    budget -= result == LIBDEFLATE_SUCCESS ? size : text.size();
    return result == LIBDEFLATE_SUCCESS ? text.substr(0, size) : "";
  }
}

std::string deflated_text(std::string_view text) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string stream(libdeflate_zlib_compress_bound(compressor.get(), text.size()), '\0');
  stream.resize(
      libdeflate_zlib_compress(compressor.get(), text.data(), text.size(), stream.data(), stream.size()));
  return stream;
}

std::string value_of_text(const Chunk& chunk, std::size_t& budget) {
  const auto after_zero = [](std::string_view bytes) {
    return bytes_at(bytes, before_zero(bytes).size() + 1);
  };
  const std::string_view rest = after_zero(chunk.data);
  if (chunk.name == "tEXt") return std::string(rest);
  if (chunk.name == "zTXt") return inflated_text(bytes_at(rest, 1), budget);
  // Past two flags, a language and the key in that language.
  const std::string_view value = after_zero(after_zero(bytes_at(rest, 2)));
  return rest.starts_with('\1') ? inflated_text(value, budget) : std::string(value);
}

/// ImageMagick's way to keep any block: its name, its length, and its bytes in hexadecimal.
std::string raw_profile_bytes(const std::string& text) {
  std::istringstream words(text);
  std::string word;
  std::string digits;
  words >> word >> word;
  while (words >> word) digits += word;
  std::string bytes;
  for (std::size_t at = 0; at + 1 < digits.size(); at += 2)
    bytes += static_cast<char>(16 * g_ascii_xdigit_value(digits[at]) + g_ascii_xdigit_value(digits[at + 1]));
  return bytes;
}

void read_raw_profile(const std::string& kind, const std::string& bytes, Descriptions& descriptions) {
  if (kind == "exif" || (kind == "app1" && bytes.starts_with(Exif::kMark))) {
    if (descriptions.exif.empty()) descriptions.exif = bare_exif(bytes);
  } else if (kind == "xmp") {
    if (descriptions.xmp.empty()) descriptions.xmp = bytes;
  } else if (kind == "iptc" || kind == "8bim") {
    std::vector<Resource> resources = resources_in(descriptions.photoshop);
    for (const Resource& resource : resources_in(bytes)) {
      if (std::ranges::count(resources, resource.id, &Resource::id) == 0) resources.push_back(resource);
    }
    descriptions.photoshop = block_of(resources);
  } else if (kind == "icc" || kind == "icm") {
    if (!descriptions.profile) descriptions.profile = std::make_shared<const std::string>(bytes);
  } else {
    descriptions.lose("a raw profile of an unknown kind in it is left out");
  }
}

void read_text(Chunk chunk, Descriptions& descriptions, std::size_t& budget) {
  // ImageMagick repeats EXIF's tags as text, where these would go stale.
  constexpr std::array kStale{"exif:pixel",           "exif:exifimage",   "exif:image",
                              "exif:orientation",     "exif:thumbnail:",  "exif:subjectarea",
                              "exif:subjectlocation", "exif:xresolution", "exif:yresolution",
                              "exif:focalplane"};
  const std::string key(before_zero(chunk.data));
  const std::string lower = lower_case(key);
  if (key == kXmpKey) {
    descriptions.xmp = value_of_text(chunk, budget);
  } else if (key.starts_with(kRawProfileKey)) {
    read_raw_profile(lower.substr(kRawProfileKey.size()), raw_profile_bytes(value_of_text(chunk, budget)),
                     descriptions);
  } else if (lower == "comment") {
    descriptions.comments.push_back(value_of_text(chunk, budget));
    descriptions.comment_key = key;
  } else if (std::ranges::none_of(kStale, [&](const char* start) { return lower.starts_with(start); })) {
    descriptions.chunks.push_back(std::move(chunk));
  }
}

/// cICP outranks a profile, which outranks sRGB, which outranks gAMA and cHRM.
void read_colours(Descriptions& descriptions) {
  const auto data_of = [&](std::string_view name) {
    const auto found = std::ranges::find(descriptions.colour_chunks, name, &Chunk::name);
    return found != descriptions.colour_chunks.end() ? std::string_view(found->data) : "";
  };
  StatedColour colour;
  if (const std::string_view codes = data_of("cICP"); codes.size() == 4) {
    colour = StatedColour::coded(static_cast<int>(number_at(codes, 0, 1)),
                                 static_cast<int>(number_at(codes, 1, 1)));
    if (codes[3] == 0 && colour.beyond_profile.empty()) colour.beyond_profile = "a narrow range";
  } else if (data_of("sRGB").empty()) {
    if (!data_of("gAMA").empty())
      colour.set_gamma(1e5 / static_cast<double>(number_at(data_of("gAMA"), 0, 4)));
    for (std::size_t i = 0; i < 8 && data_of("cHRM").size() == 32; ++i)
      colour.points.at(i) = static_cast<double>(number_at(data_of("cHRM"), 4 * i, 4)) / 1e5;
  }
  descriptions.beyond_profile = colour.beyond_profile;
  descriptions.signal = colour.signal;
  // The content's own peak outranks the mastering display's. Drafts of the standard had the small letters.
  for (const auto& [name, at] : {std::pair{"mDCv", 16}, {"mDCV", 16}, {"cLLi", 0}, {"cLLI", 0}}) {
    if (const auto peak = number_at(data_of(name), at, 4); peak > 0)
      descriptions.signal.peak_light = static_cast<double>(peak) / 1e4;
  }
  if (!descriptions.profile) colour.describe(descriptions);
}

std::string text_chunk(std::string_view key, std::string_view text) {
  const std::string value(before_zero(text));
  const bool is_ascii = std::ranges::all_of(value, [](unsigned char letter) { return letter < 128; });
  const bool is_utf8 = key == kXmpKey || (!is_ascii && g_utf8_validate(value.c_str(), -1, nullptr) != 0);
  return whole_png_chunk(is_utf8 ? "iTXt" : "tEXt",
                         std::string(key).append(is_utf8 ? 5 : 1, '\0').append(value));
}

std::string raw_profile_chunk(std::string_view kind, std::string_view bytes) {
  std::string text = fmt::format("\n{}\n{:8}", kind, bytes.size());
  for (std::size_t at = 0; at < bytes.size(); ++at)
    text += fmt::format("{}{:02x}", at % 36 == 0 ? "\n" : "", static_cast<unsigned char>(bytes[at]));
  return whole_png_chunk(
      "zTXt", std::string(kRawProfileKey).append(kind).append(2, '\0') + deflated_text(text + '\n'));
}

std::string resolution_chunk(const Resolution& resolution) {
  const bool has_unit = resolution.unit != Resolution::none;
  const double factor =
      has_unit ? 1000 / resolution.millimetres() : 10'000 / std::max(resolution.x, resolution.y);
  const auto number = [&](double pixels) {
    return number_bytes(std::llround(std::clamp(pixels * factor, 1.0, 1.0 * INT32_MAX)), 4);
  };
  if (!has_unit && resolution.x == resolution.y) return "";
  return whole_png_chunk("pHYs", number(resolution.x) + number(resolution.y) + (has_unit ? '\1' : '\0'));
}

/// Its name in Dublin Core, or empty.
std::string_view property_for_text(const Chunk& chunk) {
  const std::string key = lower_case(chunk.is_text() ? before_zero(chunk.data) : "");
  if (key == "copyright") return "rights";
  if (key == "author") return "creator";
  if (key == "title") return "title";
  return key == "description" ? "description" : "";
}

/// PNG demands Latin-1 outside iTXt, but many programs write UTF-8 there.
std::string text_as_utf8(const std::string& text) {
  if (g_utf8_validate(text.c_str(), -1, nullptr) != 0) return text;
  const std::unique_ptr<char, decltype(&g_free)> converted(
      g_convert(text.c_str(), -1, "UTF-8", "ISO-8859-1", nullptr, nullptr, nullptr), g_free);
  return converted ? converted.get() : "";
}

std::string xmp_packet(std::string_view content) {
  return fmt::format(R"(<?xpacket begin="{}" id="W5M0MpCehiHzreSzNTczkc9d"?>)"
                     R"(<x:xmpmeta xmlns:x="adobe:ns:meta/">)"
                     R"(<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF>)"
                     R"(</x:xmpmeta><?xpacket end="w"?>)",
                     "\xEF\xBB\xBF", content);
}

/// Returns whether the XMP now has that text.
bool add_dublin_core(Xml& xmp, std::string_view property, const std::string& text) {
  if (const xmlNode* own = xmp.find(fmt::format("dc:{}", property)))
    return text_of(own).find(trimmed(text)) != std::string::npos;
  const std::unique_ptr<char, decltype(&g_free)> escaped(g_markup_escape_text(text.c_str(), -1), g_free);
  const bool is_list = property == "creator";
  const Xml addition(xmp_packet(fmt::format(
      R"(<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">)"
      "<dc:{0}><rdf:{1}><rdf:li{2}>{3}</rdf:li></rdf:{1}></dc:{0}></rdf:Description>",
      property, is_list ? "Seq" : "Alt", is_list ? "" : R"( xml:lang="x-default")", escaped.get())));
  xmlNode* all = xmp.find("rdf:RDF");
  if (!addition || all == nullptr) return false;
  xmp.add_copy(all, addition.find("rdf:Description"));
  return true;
}

}  // namespace

bool has_xmp_property(const Descriptions::Chunk& chunk) {
  return !property_for_text(chunk).empty();
}

void move_png_text_to_xmp(Descriptions& descriptions, bool only_copyright) {
  Xml xmp(descriptions.xmp.empty() ? xmp_packet("") : descriptions.xmp);
  std::size_t budget = FileBytes::kLongestBlock;
  const auto moves = [&](const Chunk& chunk) {
    const std::string_view property = property_for_text(chunk);
    if (property.empty() || (only_copyright && property != "rights")) return false;
    const std::string text = text_as_utf8(value_of_text(chunk, budget));
    return !text.empty() && add_dublin_core(xmp, property, text);
  };
  if (std::erase_if(descriptions.chunks, moves) > 0) descriptions.xmp = xmp.text();
}

void read_png_chunks(const FileBytes& file, Descriptions& descriptions) {
  constexpr std::array kColour{"gAMA", "cHRM", "sRGB", "cICP", "mDCV", "mDCv", "cLLI", "cLLi"};
  // ImageMagick's canvas, Fireworks' layers and preview.
  constexpr std::array kRoutine{"vpAg", "caNv", "mkBF", "mkBS", "mkBT", "mkTS", "prVW"};
  std::size_t budget = FileBytes::kLongestBlock;
  for (std::uint64_t at = kPngSignature.size(); at + 12 <= file.size;) {
    const std::string head = file.at(at, 8);
    const std::uint64_t size = number_at(head, 0, 4);
    Chunk chunk{std::string(bytes_at(head, 4))};
    if (chunk.name.size() < 4 || chunk.name == "IEND") break;
    if (chunk.name != "IDAT" && chunk.name != "fdAT") chunk.data = file.at(at + 8, size);
    at += 12 + size;
    const auto number = [&](int start) { return static_cast<double>(number_at(chunk.data, start, 4)); };
    const bool may_be_copied = g_ascii_islower(chunk.name[0]) && g_ascii_islower(chunk.name[3]);
    if (chunk.is_text()) {
      read_text(std::move(chunk), descriptions, budget);
    } else if (chunk.name == "eXIf") {
      descriptions.exif = bare_exif(chunk.data);
    } else if (chunk.name == "pHYs") {
      if (chunk.data.ends_with('\1')) {
        descriptions.resolution = Resolution::per_metre(number(0), number(4));
      } else if (number(0) != number(4)) {
        descriptions.resolution = Resolution::stated(number(0), number(4), 1);
      }
    } else if (std::ranges::count(kColour, chunk.name) > 0) {
      descriptions.colour_chunks.push_back(std::move(chunk));
    } else if (chunk.name == "caBX") {
      descriptions.lose(kLostCredentials);
    } else if (chunk.name == "gdAT") {
      descriptions.lose(kLostPictures);
    } else if (chunk.name == "pCAL") {
      descriptions.lose("the calibration of its samples (pCAL) is left out");
    } else if (chunk.name == "sCAL" || (may_be_copied && std::ranges::count(kRoutine, chunk.name) == 0)) {
      descriptions.chunks.push_back(std::move(chunk));
    }
  }
  read_colours(descriptions);
}

std::string png_chunks_of(const Descriptions& descriptions, cv::Size size) {
  std::string all;
  const bool needs_profile =
      descriptions.profile && (!descriptions.profile_is_made || descriptions.colour_chunks.empty());
  if (needs_profile)
    all += whole_png_chunk("iCCP", std::string("icc\0\0", 5) + deflated_text(*descriptions.profile));
  for (const Chunk& chunk : descriptions.colour_chunks) {
    if (!needs_profile || chunk.name != "sRGB") all += whole_png_chunk(chunk.name, chunk.data);
  }
  if (descriptions.resolution) all += resolution_chunk(*descriptions.resolution);
  if (!descriptions.exif.empty()) all += whole_png_chunk("eXIf", exif_for(descriptions, size).bytes());
  if (!descriptions.xmp.empty()) all += text_chunk(kXmpKey, descriptions.xmp);
  if (!descriptions.photoshop.empty()) all += raw_profile_chunk("iptc", descriptions.photoshop);
  for (const std::string& comment : descriptions.comments)
    all += text_chunk(descriptions.comment_key, comment);
  for (const Chunk& chunk : descriptions.chunks) all += whole_png_chunk(chunk.name, chunk.data);
  return all;
}

}  // namespace cvocl
