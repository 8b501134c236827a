#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/movement.hpp"
#include "io/still/libvips.hpp"
#include "io/still/metadata/descriptions.hpp"

namespace cvocl {

/// What a writer must know of the input's samples to store a result as the input was stored.
struct StoredSamples {
  /// Frames hold i8 and i16 as unsigned, plus 128 and 32768.
  enum class Type { as_in_frames, i8, i16 };

  Type type = Type::as_in_frames;
  /// Whether the last of two or four channels is data, such as infrared, and not alpha.
  bool has_spare_channel = false;
  /// What makes floats the input's numbers again, where those were divided so that 1 is white.
  double factor = 1;
};

/// Results that the files of a folder are likely to ask for again.
template <class Key>
class RecentMetadata {
 public:
  template <class Make>
  Metadata find_or_make(const Key& key, const Make& make) {
    constexpr std::size_t kMost = 8;
    std::unique_lock lock(mutex_);
    for (const auto& [known, metadata] : entries_) {
      if (known == key) return metadata;
    }
    lock.unlock();
    Metadata made = make();
    lock.lock();
    if (entries_.size() == kMost) entries_.erase(entries_.begin());
    entries_.emplace_back(key, made);
    return made;
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<Key, Metadata>> entries_;
};

struct StillMetadata {
  /// Before version 16, Clang's make_shared makes no aggregate.
  explicit StillMetadata(Descriptions described = {}, std::optional<FileChannels> in_file = {},
                         StoredSamples stored = {}, std::vector<Metadata> of_pages = {})
      : descriptions(std::move(described)),
        channels(std::move(in_file)),
        samples(stored),
        pages(std::move(of_pages)) {}

  Descriptions descriptions;
  std::optional<FileChannels> channels;
  StoredSamples samples;
  /// Each page's own, where they differ.
  std::vector<Metadata> pages;

  mutable RecentMetadata<Movement> moved;
  mutable RecentMetadata<MetadataGroups> reduced;
  /// By whether the result is gray, and keeps the tone curve.
  mutable RecentMetadata<bool> unprofiled;
};

/// Where a page's metadata is found.
struct MetadataSource {
  /// What libvips has read, of which the profile is always the one that counts.
  vips::VImage fields;
  FileBytes file;
  Shape shape;
  /// Of a TIFF: where the page's directory starts, and whether later pages are read too.
  std::uint64_t directory = 0;
  bool has_later_pages = false;
  /// Whether the pixels are the indices of a palette of colours.
  bool omits_palette = false;
};

/// What stays true once the page is filtered. Its places are those of the pixels as they are stored.
Metadata lasting_metadata(const MetadataSource& source, std::optional<FileChannels> channels = {},
                          StoredSamples samples = {});

/// How pixels that are stored at that size become upright.
Movement movement_of(Turn turn, cv::Size stored);

/// What goes into a file beside a page.
struct CarriedMetadata {
  /// Never null.
  Metadata metadata;
  /// The profile from which the pixels have to become sRGB, if any.
  std::shared_ptr<const std::string> converted_profile;
  Warnings warnings;
};

CarriedMetadata carried_into(const StillFormat& format, const Shape& page, const Metadata& metadata,
                             const WriteOptions& options);

/// `image` with those fields that the savers of libvips write.
vips::VImage with_saved_fields(const vips::VImage& image, const Descriptions& descriptions,
                               const StillFormat& format, cv::Size page);

/// Adds what those savers leave out.
void add_unsaved_descriptions(std::string& file, const Descriptions& descriptions, const StillFormat& format,
                              cv::Size page);

}  // namespace cvocl
