#include "io/modules.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "core/error.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;

std::array<fs::path, 2> places_of(const std::string& name) {
  const std::string file = fmt::format("cvocl_{}.so", name);
  // This link leads past any link that the program was started by.
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return {folder / file, (folder / CVOCL_MODULE_FOLDER / file).lexically_normal()};
}

}  // namespace

std::string find_module(const std::string& name) {
  std::error_code ignored;
  for (const fs::path& place : places_of(name)) {
    if (fs::exists(place, ignored)) return place;
  }
  return "";
}

void* load_module(const std::string& name, const std::string& libraries) {
  const std::string path = find_module(name);
  if (path.empty()) {
    throw IoError(
        fmt::format("{} support is not available: there is no {}, nor one beside cvocl. Install cvocl whole, "
                    "built with {}",
                    name, places_of(name).back().string(), libraries));
  }
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    throw IoError(fmt::format("{} support is not available: {}. It needs {}", name, dlerror(), libraries));
  }
  const auto entry = reinterpret_cast<void* (*)(int)>(dlsym(library, "cvocl_module"));
  void* module = entry != nullptr ? entry(kModuleVersion) : nullptr;
  if (module == nullptr) throw IoError(path + " belongs to another version of cvocl; rebuild both");
  return module;
}

}  // namespace cvocl
