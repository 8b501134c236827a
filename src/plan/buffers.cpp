#include "plan/buffers.hpp"

#include <algorithm>

#include "plan/layout.hpp"
#include "plan/parameters.hpp"

namespace cvocl {
namespace {

/// The index of the last pass that needs each image.
std::vector<std::size_t> last_uses(const Plan& plan) {
  std::vector<std::size_t> last_use(plan.images.size());
  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    const Pass& pass = plan.passes[index];
    if (pass.destination) last_use[*pass.destination] = index;
    if (pass.source) last_use[*pass.source] = index;
    for (const Parameter& parameter : parameters_of(pass)) {
      if (parameter.image) last_use[*parameter.image] = index;
    }
  }
  std::fill_n(last_use.begin(), plan.input_count, plan.passes.size());
  for (const int image : plan.outputs) last_use[image] = plan.passes.size();
  return last_use;
}

}  // namespace

BufferPlan plan_buffers(const Plan& plan) {
  const std::vector<std::size_t> last_use = last_uses(plan);
  BufferPlan buffers;
  std::vector<std::size_t> busy_until;
  const auto place_image = [&](std::size_t image, std::size_t now) {
    const auto free = std::ranges::find_if(busy_until, [&](std::size_t until) { return until < now; });
    const auto buffer = static_cast<std::size_t>(free - busy_until.begin());
    busy_until.resize(std::max(busy_until.size(), buffer + 1));
    buffers.bytes.resize(busy_until.size());
    const Shape& shape = plan.images[image];
    busy_until[buffer] = last_use[image];
    buffers.bytes[buffer] = std::max(buffers.bytes[buffer], padded_bytes(shape));
    buffers.of_image.push_back(buffer);
  };
  for (int image = 0; image < plan.input_count; ++image) place_image(image, 0);
  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    if (const auto image = plan.passes[index].destination) place_image(*image, index);
  }

  for (const Pass& pass : plan.passes) {
    if (pass.kernel.own_launch && pass.source && pass.destination) {
      // A raw kernel that was written for wider pixels gives a wrong picture, but stays inside its buffers.
      for (const int image : {*pass.source, *pass.destination}) {
        const Shape& shape = plan.images[image];
        std::size_t& bytes = buffers.bytes[buffers.of_image[image]];
        bytes = std::max(bytes, padded_bytes(shape) + shape.width * sizeof(cv::Vec4f));
      }
    }
    for (const Parameter& parameter : parameters_of(pass)) {
      const auto* scratch = std::get_if<Argument::Scratch>(&parameter.argument->value);
      if (scratch == nullptr) continue;
      const auto [entry, added] =
          buffers.of_scratch.try_emplace({parameter.node, scratch->slot}, buffers.bytes.size());
      if (added) buffers.bytes.push_back(0);
      buffers.bytes[entry->second] = std::max(buffers.bytes[entry->second], scratch->bytes);
    }
  }
  return buffers;
}

}  // namespace cvocl
