#include "plan/parameters.hpp"

namespace cvocl {

std::optional<int> image_of(const Argument& argument, const NamedImages& images) {
  if (const auto* pixel = std::get_if<Argument::Pixel>(&argument.value)) return images.at(pixel->image);
  if (const auto* rows = std::get_if<Argument::Rows>(&argument.value)) return images.at(rows->image);
  return std::nullopt;
}

std::string point_name(std::size_t index) {
  return "point" + std::to_string(index);
}

std::vector<Parameter> parameters_of(const Pass& pass) {
  std::vector<Parameter> parameters;
  parameters.reserve(pass.kernel.arguments.size());
  for (const Argument& argument : pass.kernel.arguments)
    parameters.push_back({&argument, argument.name, pass.node, image_of(argument, pass.images)});
  std::size_t index = 0;
  for (const auto* points : {&pass.before, &pass.after}) {
    for (const FusedPoint& point : *points) {
      const std::string prefix = point_name(index++) + "_";
      for (const Argument& argument : point.step.arguments) {
        parameters.push_back(
            {&argument, prefix + argument.name, point.node, image_of(argument, point.images)});
      }
    }
  }
  return parameters;
}

}  // namespace cvocl
