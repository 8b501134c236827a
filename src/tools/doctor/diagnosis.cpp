#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "tools/doctor/setup.hpp"

namespace cvocl::tools {
namespace {

using Driver = Setup::Driver;
using Level = Finding::Level;
using State = Driver::State;

constexpr const char* kInstallAdvice =
    "Install the GPU's OpenCL driver (on Debian and Ubuntu: nvidia-opencl-icd or libnvidia-compute-*, "
    "intel-opencl-icd, mesa-opencl-icd), or pocl-opencl-icd to use the CPU.";

Finding about_opencv(const Setup& setup) {
  if (setup.opencv_has_opencl)
    return {Level::fine, "opencv", fmt::format("OpenCV {} has OpenCL.", setup.opencv_version)};
  return {
      Level::problem, "opencv-without-opencl",
      fmt::format("OpenCV {} was built without OpenCL, so only the cpu backend works.", setup.opencv_version),
      "Build cvocl against the distribution's OpenCV, or one built with -DWITH_OPENCL=ON."};
}

Finding about_registered(const Driver& driver) {
  const std::string file = driver.icd_file;
  switch (driver.state) {
    case State::works:
      return {Level::fine, "driver", fmt::format("{} loads {} ({}).", file, driver.library, driver.detail)};
    case State::no_device:
      return {Level::note, "driver-without-device",
              fmt::format("{} loads {}, which finds no device.", file, driver.library),
              "If the hardware is there, check that its kernel driver is loaded and of the same version; a "
              "container must be given the GPU."};
    case State::missing_library:
      if (!driver.library.empty() && std::isspace(static_cast<unsigned char>(driver.library.back())) != 0) {
        return {Level::problem, "missing-library",
                fmt::format("{} ends its line with a space or a Windows line end, so its library is missing.",
                            file),
                "Leave only the library's name in the file."};
      }
      return {Level::problem, "missing-library",
              fmt::format("{} names a library that is missing or does not load: {}.", file, driver.detail),
              "Reinstall the driver, put the library's full path in that file, or remove the file."};
    default:
      return {Level::problem, driver.state == State::hung ? "driver-hung" : "driver-crashed",
              fmt::format("The driver {} {} while starting; every OpenCL program will meet the same.",
                          driver.library, driver.detail),
              fmt::format("Reinstall it, or move {} away. Until then, --no-opencl loads no driver.", file)};
  }
}

Finding about_unregistered(const Driver& driver, const Setup& setup) {
  const std::string name = std::filesystem::path(driver.library).filename();
  const std::string file = setup.icd_folder / (name.substr(3, name.find_first_of(".-") - 3) + ".icd");
  return {driver.state == State::works ? Level::problem : Level::note, "unregistered-driver",
          fmt::format("The driver {} is installed{}, but it is not registered: no ICD file names it.",
                      driver.library, driver.state == State::works ? " and has a device" : ""),
          fmt::format("As root: mkdir -p {} && echo {} > {}\nWithout root: export OCL_ICD_VENDORS={}",
                      setup.icd_folder.string(), driver.library, file, driver.library)};
}

std::optional<Finding> about_variable(const std::string& name, const std::string& value, bool has_device) {
  const auto finding = [&](bool harmful, const char* effect) {
    return Finding{harmful ? Level::problem : Level::note, "environment",
                   fmt::format("{}={} {}.", name, value, effect), harmful ? "Unset " + name + "." : ""};
  };
  if (name == "OPENCV_OPENCL_RUNTIME") {
    return value == "disabled"
               ? finding(true, "turns OpenCL off in OpenCV")
               : finding(false, "makes OpenCV load that library in place of the OpenCL loader");
  }
  if (name == "OPENCV_OPENCL_DEVICE")
    return finding(false, "is for other OpenCV programs; cvocl takes --device and CVOCL_DEVICE");
  if (name == "OCL_ICD_VENDORS" || name == "OPENCL_VENDOR_PATH") {
    return finding(!has_device, "hides the drivers that /etc/OpenCL/vendors registers");
  }
  if (name == "CUDA_VISIBLE_DEVICES" || name == "ROCR_VISIBLE_DEVICES" || name == "GPU_DEVICE_ORDINAL" ||
      name == "ZE_AFFINITY_MASK") {
    return value.empty() || value.starts_with('-') ? finding(true, "hides all of that vendor's GPUs")
                                                   : finding(false, "hides that vendor's other GPUs");
  }
  if (name == "POCL_DEVICES") return finding(!has_device, "hides PoCL's other devices");
  if (name == "NVIDIA_DRIVER_CAPABILITIES" && value != "all" && value.find("compute") == std::string::npos) {
    return Finding{Level::problem, "environment",
                   fmt::format("{}={} keeps NVIDIA's OpenCL driver out of this container.", name, value),
                   "Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility."};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> diagnose(const Setup& setup) {
  std::vector<Finding> findings{about_opencv(setup)};
  if (setup.registered.empty()) {
    findings.push_back({Level::problem, "no-icd-file",
                        fmt::format("There is no ICD file in {}, so no OpenCL driver is registered.",
                                    setup.icd_folder.string()),
                        setup.unregistered.empty() ? kInstallAdvice : ""});
  }
  for (const Driver& driver : setup.registered) {
    findings.push_back(about_registered(driver));
    if (driver.state == State::no_device && driver.library.find("Rusticl") != std::string::npos &&
        !setup.variables.contains("RUSTICL_ENABLE")) {
      findings.back().remedy =
          "Mesa hides its devices until they are named: export RUSTICL_ENABLE=radeonsi,iris";
    }
  }
  for (const Driver& driver : setup.unregistered) findings.push_back(about_unregistered(driver, setup));

  for (const Setup::Node& node : setup.gpu_nodes) {
    if (node.accessible) continue;
    findings.push_back(
        {Level::problem, "no-permission",
         fmt::format("You have no permission to use {}, so its GPU stays hidden.", node.path.string()),
         node.group == "root" ? "Have an administrator give a group of yours access to it."
                              : fmt::format("sudo usermod -aG {} $USER, and log in again.", node.group)});
  }
  const bool has_device = std::ranges::count(setup.registered, State::works, &Driver::state) > 0;
  for (const auto& [name, value] : setup.variables) {
    if (std::optional<Finding> finding = about_variable(name, value, has_device))
      findings.push_back(*finding);
  }
  return findings;
}

}  // namespace cvocl::tools
