#include "tools/doctor/setup.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <opencv2/core/utility.hpp>

#include "ocl/api.hpp"
#include "ocl/opencv_build.hpp"
#include "runtime/host.hpp"
#include "tools/doctor/child_process.hpp"

namespace cvocl::tools {
namespace {

namespace fs = std::filesystem;
using Driver = Setup::Driver;
using State = Driver::State;

constexpr std::array kVendorLibraries{"libnvidia-opencl.so.1",
                                      "libamdocl64.so",
                                      "/opt/rocm/lib/libamdocl64.so",
                                      "libRusticlOpenCL.so.1",
                                      "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so",
                                      "libpocl.so.2"};

constexpr std::array kVariablePrefixes{"OCL_ICD_",
                                       "OPENCL_",
                                       "OPENCV_OPENCL_",
                                       "CVOCL_",
                                       "POCL_",
                                       "RUSTICL_",
                                       "CUDA_VISIBLE_DEVICES",
                                       "ROCR_VISIBLE_DEVICES",
                                       "GPU_DEVICE_ORDINAL",
                                       "ZE_AFFINITY_MASK",
                                       "NVIDIA_DRIVER_CAPABILITIES",
                                       "NVIDIA_VISIBLE_DEVICES",
                                       "LD_LIBRARY_PATH"};

std::map<std::string, std::string> relevant_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (std::ranges::any_of(kVariablePrefixes,
                            [&](const char* prefix) { return text.starts_with(prefix); })) {
      variables[text.substr(0, equals)] = text.substr(equals + 1);
    }
  }
  return variables;
}

/// The loader drops the first line's newline and nothing else, so a stray space or CR is part of the name.
std::string library_named_in(const fs::path& icd_file) {
  std::string line;
  std::getline(std::ifstream(icd_file), line);
  return line;
}

/// By the rules of the ocl-icd loader, where OCL_ICD_VENDORS may be a folder, one ICD file, or a library.
void find_registered(Setup& setup) {
  const auto variable = [&](const char* name, const char* otherwise) {
    const auto found = setup.variables.find(name);
    return fs::path(found == setup.variables.end() || found->second.empty() ? otherwise : found->second);
  };
  const fs::path usual = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path chosen = variable("OCL_ICD_VENDORS", usual.c_str());
  std::error_code error;
  const bool is_library = chosen.filename().string().find(".so") != std::string::npos;
  if (!fs::is_directory(chosen, error) && (chosen.extension() == ".icd" || is_library)) {
    setup.icd_folder = usual;
    const fs::path file =
        !chosen.has_parent_path() && fs::exists(usual / chosen, error) ? usual / chosen : chosen;
    setup.registered.push_back(
        {file, chosen.extension() == ".icd" ? library_named_in(file) : chosen.string()});
    return;
  }
  setup.icd_folder = chosen;
  for (const fs::directory_entry& entry : fs::directory_iterator(chosen, error)) {
    if (entry.path().extension() == ".icd") setup.registered.push_back({entry, library_named_in(entry)});
  }
  std::ranges::sort(setup.registered, {}, &Driver::icd_file);
}

/// Sends the driver's state as a digit, and its detail.
void load_driver(const std::string& library, const Send& send) {
  const auto answer = [&](State state, const std::string& detail) {
    send(fmt::format("{}{}", static_cast<int>(state), detail));
  };
  if (library.empty()) return answer(State::missing_library, "the file is empty or cannot be read");
  if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr)
    return answer(State::missing_library, dlerror());
  setenv("OCL_ICD_VENDORS", library.c_str(), 1);
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  std::vector<std::string> names;
  bool has_device = false;
  for (cl_uint i = 0; i < std::min<cl_uint>(count, platforms.size()); ++i) {
    std::array<char, 256> name{};
    clGetPlatformInfo(platforms.at(i), CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    names.emplace_back(name.data());
    cl_uint devices = 0;
    clGetDeviceIDs(platforms.at(i), CL_DEVICE_TYPE_ALL, 0, nullptr, &devices);
    has_device = has_device || devices > 0;
  }
  answer(has_device ? State::works : State::no_device, fmt::format("{}", fmt::join(names, ", ")));
}

void probe(Driver& driver, double patience_seconds) {
  const Isolated outcome = run_isolated([&](const Send& send) { load_driver(driver.library, send); },
                                        [&](const std::string& line) {
                                          driver.state = static_cast<State>(line.at(0) - '0');
                                          driver.detail = line.substr(1);
                                        },
                                        patience_seconds);
  if (outcome.end == Isolated::End::finished) return;
  driver.state = outcome.end == Isolated::End::hung ? State::hung : State::crashed;
  driver.detail = outcome.how;
}

/// "libpocl" for "/usr/lib/libpocl.so.2.10.0"
std::string library_stem(const std::string& library) {
  const std::string name = fs::path(library).filename();
  return name.substr(0, name.find(".so"));
}

void find_unregistered(Setup& setup, double patience_seconds) {
  for (const char* library : kVendorLibraries) {
    const auto is_known = [&](const Driver& driver) {
      return driver.state != State::missing_library && library_stem(driver.library) == library_stem(library);
    };
    if (std::ranges::any_of(setup.registered, is_known) || std::ranges::any_of(setup.unregistered, is_known))
      continue;
    Driver driver{.library = library};
    probe(driver, patience_seconds);
    if (driver.state != State::missing_library) setup.unregistered.push_back(driver);
  }
}

Setup::Node describe_node(const fs::path& path) {
  struct stat facts {};
  const group* owner = stat(path.c_str(), &facts) == 0 ? getgrgid(facts.st_gid) : nullptr;
  return {path, access(path.c_str(), R_OK | W_OK) == 0,
          owner != nullptr ? owner->gr_name : std::to_string(facts.st_gid)};
}

bool is_unsound(const Driver& driver) {
  return driver.state == State::crashed || driver.state == State::hung;
}

}  // namespace

Setup observe_setup(double patience_seconds) {
  Setup setup;
  setup.opencv_version = cv::getVersionString();
  setup.opencv_has_opencl = ocl::opencv_has_opencl();
  setup.variables = relevant_variables();
  find_registered(setup);
  for (Driver& driver : setup.registered) probe(driver, patience_seconds);
  find_unregistered(setup, patience_seconds);
  for (const std::string& node : gpu_nodes()) setup.gpu_nodes.push_back(describe_node(node));
  return setup;
}

SoundDriversOnly::SoundDriversOnly(const Setup& setup) {
  if (std::ranges::none_of(setup.registered, is_unsound)) return;
  const fs::path folder = folder_.emplace().path();
  for (const Driver& driver : setup.registered) {
    if (!is_unsound(driver)) std::ofstream(folder / driver.icd_file.filename()) << driver.library << '\n';
  }
}

void SoundDriversOnly::apply() const {
  if (folder_) setenv("OCL_ICD_VENDORS", folder_->path().c_str(), 1);
}

}  // namespace cvocl::tools
