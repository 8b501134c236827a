#pragma once

// What the decoder's and the encoder's launches share: see kernels/jpeg/common.cl.

#include <initializer_list>

#include "core/target.hpp"
#include "ocl/trip.hpp"

namespace cvocl::jpeg {

/// One of the codec's programs for a kind of device.
struct Kernels {
  Kernels(const Target& target, const std::string& defines, std::initializer_list<const char*> files);

  /// The work-groups that give each of `items` a work-item.
  [[nodiscard]] std::size_t groups_for(std::size_t items) const { return (items + group - 1) / group; }

  int group;
  ocl::SharedProgramText program;
};

/// The work-groups of a launch, each with the picture that it serves.
class GroupList {
 public:
  /// Picture i is described at `first + i * stride`, and gets `groups[i]`.
  GroupList(ocl::Trip& trip, ocl::Offset first, std::size_t stride, std::span<const std::size_t> groups);

  void launch(const Kernels& kernels, const char* name) const;

 private:
  ocl::Trip& trip_;
  ocl::Offset list_ = 0;
  int count_ = 0;
};

/// Sends the descriptions of pictures, and lists work-groups for them.
template <class Description>
class Descriptions {
 public:
  Descriptions(ocl::Trip& trip, std::span<const Description> all)
      : trip_(trip), all_(all), first_(trip.send_copy(all)) {}

  template <class Count>
  [[nodiscard]] GroupList groups(const Count& count_for) const {
    std::vector<std::size_t> groups;
    for (const Description& description : all_) groups.push_back(count_for(description));
    return {trip_, first_, sizeof(Description), groups};
  }

 private:
  ocl::Trip& trip_;
  std::span<const Description> all_;
  ocl::Offset first_;
};

}  // namespace cvocl::jpeg
