#include "codecs/jpeg/launches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/quotes.hpp"
#include "core/source.hpp"

namespace cvocl::jpeg {

Kernels::Kernels(const Target& target, const std::string& defines, std::initializer_list<const char*> files)
    : group(static_cast<int>(std::bit_floor(std::min<std::size_t>(target.max_group_size, 128)))) {
  std::string text = fmt::format("#define CPU {:d}\n#define GROUP {}\n{}", target.cpu, group, defines);
  for (const auto& names : {{"lib/base.cl", "lib/batch.cl", "jpeg/common.cl"}, files}) {
    for (const std::string_view name : names)
      text += fmt::format("#line 1 {}\n{}\n", in_quotes(name), kernel_file(name).text);
  }
  program = std::make_shared<const ocl::ProgramText>(std::move(text), "");
}

GroupList::GroupList(ocl::Trip& trip, ocl::Offset first, std::size_t stride,
                     std::span<const std::size_t> groups)
    : trip_(trip), count_(static_cast<int>(std::reduce(groups.begin(), groups.end()))) {
  using Entry = std::array<std::uint32_t, 2>;
  const ocl::Trip::Sent sent = trip.send(count_ * sizeof(Entry));
  list_ = sent.offset;
  auto* entry = reinterpret_cast<Entry*>(sent.bytes);
  for (const std::size_t count : groups) {
    for (std::uint32_t group = 0; group < count; ++group) *entry++ = {first, group};
    first += stride;
  }
}

void GroupList::launch(const Kernels& kernels, const char* name) const {
  if (count_ > 0) trip_.launch(kernels.program, name, list_, {kernels.group, 1}, {count_, 1});
}

}  // namespace cvocl::jpeg
