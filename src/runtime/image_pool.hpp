#pragma once

#include <algorithm>
#include <list>
#include <opencv2/core/mat.hpp>

namespace cvocl {

/// Mats or UMats that one stage is done with, for the next. A chain then takes the memory of its hungriest
/// stages and not of all, and a short one allocates nothing when it runs again.
template <class Image>
class ImagePool {
 public:
  struct Kind {
    cv::Size size;
    int type = 0;

    static Kind of(const Image& image) { return {image.size(), image.type()}; }
    bool operator==(const Kind&) const = default;
  };

  static std::size_t bytes_of(const Image& image) { return image.total() * image.elemSize(); }

  /// Empty if there is none.
  Image take(const Kind& kind) {
    const auto found = std::ranges::find(free_, kind, Kind::of);
    if (found == free_.end()) return {};
    Image image = std::move(*found);
    free_.erase(found);
    bytes_ -= bytes_of(image);
    return image;
  }

  /// Leaves `image` empty. One that others refer to, or whose memory is not its own, is only let go.
  void give(Image& image) {
    if (image.u != nullptr && image.u->refcount + image.u->urefcount == 1 && !image.isSubmatrix()) {
      bytes_ += bytes_of(image);
      free_.push_front(std::move(image));
    }
    image = Image();
  }

  /// Tells it that a stage had this much in use, and drops the oldest images beyond a few times the most.
  void trim(std::size_t bytes_in_use) {
    constexpr std::size_t kStagesKept = 4;
    most_in_use_ = std::max(most_in_use_, bytes_in_use);
    for (; bytes_ > kStagesKept * most_in_use_; free_.pop_back()) bytes_ -= bytes_of(free_.back());
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  /// The latest first.
  std::list<Image> free_;
  std::size_t bytes_ = 0;
  std::size_t most_in_use_ = 0;
};

}  // namespace cvocl
