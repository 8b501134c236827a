#include "plan/parameters.hpp"

namespace cvocl {

std::string point_name(std::size_t index) {
  return "point" + std::to_string(index);
}

std::vector<Parameter> parameters_of(const Pass& pass) {
  std::vector<Parameter> parameters;
  parameters.reserve(pass.kernel.arguments.size());
  for (const Argument& argument : pass.kernel.arguments)
    parameters.push_back({&argument, argument.name, pass.stage});
  std::size_t index = 0;
  for (const auto* points : {&pass.before, &pass.after}) {
    for (const FusedPoint& point : *points) {
      const std::string prefix = point_name(index++) + "_";
      for (const Argument& argument : point.step.arguments) {
        parameters.push_back({&argument, prefix + argument.name, point.stage, point.kept_image});
      }
    }
  }
  return parameters;
}

}  // namespace cvocl
