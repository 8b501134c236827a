#include "core/source.hpp"

#include <map>

namespace cvocl {

Source kernel_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include "embedded_kernels.inc"
  };
  return {std::string(name), std::string(kFiles.at(name))};
}

}  // namespace cvocl
