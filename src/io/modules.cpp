#include "io/modules.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "core/error.hpp"

namespace cvocl {

void* load_module(const std::string& name, const std::string& libraries) {
  namespace fs = std::filesystem;
  const std::string file = fmt::format("cvocl_{}.so", name);
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path installed = folder / "../lib/cvocl" / file;
  const fs::path path = fs::exists(installed) && !fs::exists(folder / file) ? installed : folder / file;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    throw IoError(fmt::format("{} support is not available: {}. It needs {} beside cvocl, and {}", name,
                              dlerror(), file, libraries));
  }
  const auto entry = reinterpret_cast<void* (*)(int)>(dlsym(library, "cvocl_module"));
  void* module = entry != nullptr ? entry(kModuleVersion) : nullptr;
  if (module == nullptr) throw IoError(path.string() + " belongs to another version of cvocl; rebuild both");
  return module;
}

}  // namespace cvocl
