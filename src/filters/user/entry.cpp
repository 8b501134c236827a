#include "filters/user/entry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "filters/user/values.hpp"

namespace cvocl::user {
namespace {

using Parameter = Function::Parameter;
using enum Entry::Convention;

/// Devices promise only 1,024 bytes of arguments.
constexpr std::size_t kMostOwnParameters = 64;
constexpr const char* kPointer = "global uchar*";
constexpr const char* kRawForms =
    "  OpenCV: (src, src_step, src_offset, [src_rows, src_cols,] dst, dst_step, dst_offset, dst_rows, "
    "dst_cols, "
    "scalars...)\n"
    "  FFmpeg: (__write_only image2d_t dst, unsigned int index, __read_only image2d_t src)";

bool fits(const std::string& type, const std::string& wanted) {
  if (wanted == kPointer) return type.starts_with("global ") && type.ends_with('*');
  return wanted == "int" || wanted == "uint" ? type == "int" || type == "uint" : type == wanted;
}

Entry::Convention nearest_convention(const Function& function) {
  if (!function.is_kernel) return function.name == "color" ? color : pixel;
  const bool takes_images = std::ranges::any_of(
      function.parameters, [](const Parameter& parameter) { return parameter.type.ends_with("image2d_t"); });
  return takes_images ? ffmpeg : opencv;
}

/// The convention's leading parameters, with those of its optional ones that the function seems to take.
std::vector<Parameter> leading_parameters(Entry::Convention convention,
                                          const std::vector<Parameter>& actual) {
  const auto has = [&](std::size_t at, const char* type) {
    return at < actual.size() && fits(actual[at].type, type);
  };
  if (convention == color) return {{"float4", "p"}};
  if (convention == pixel) return {{"Image", "src"}, {"int2", "xy"}};
  if (convention == ffmpeg) {
    std::vector<Parameter> wanted{{"write_only image2d_t", "dst"}, {"uint", "index"}};
    // FFmpeg's generators have no source.
    if (actual.size() > 2) wanted.push_back({"image2d_t", "src"});
    return wanted;
  }
  std::vector<Parameter> wanted;
  const auto add = [&](const std::string& image, bool sized) {
    wanted.insert(wanted.end(), {{kPointer, image}, {"int", image + "_step"}, {"int", image + "_offset"}});
    if (sized) wanted.insert(wanted.end(), {{"int", image + "_rows"}, {"int", image + "_cols"}});
  };
  const bool source_sized = has(3, "int");
  add("src", source_sized);
  add("dst", !source_sized || (has(8, "int") && has(9, "int")));
  return wanted;
}

bool is_settable(const Parameter& parameter, Entry::Convention convention) {
  if (param_of_type(parameter.type, parameter.name)) return true;
  return convention != opencv && parameter.type == (convention == ffmpeg ? "image2d_t" : "Image");
}

std::string heading(const Entry& entry) {
  const std::string& name = entry.function.name;
  if (!entry.is_raw()) {
    return fmt::format("{0} must be declared as float4 {0}({1}, parameters...)", name,
                       entry.convention == color ? "float4 p" : "Image src, int2 xy");
  }
  return fmt::format("the kernel {} fits neither convention\n{}\nRead as {}'s, its arguments are", name,
                     kRawForms, entry.convention == opencv ? "OpenCV" : "FFmpeg");
}

void check_own_parameters(const Entry& entry) {
  const Function& function = entry.function;
  const std::span<const Parameter> own = entry.own_parameters();
  if (own.size() > kMostOwnParameters) {
    function.location.fail(
        fmt::format("{} has {} parameters of its own and the limit is {}; make some constants", function.name,
                    own.size(), kMostOwnParameters));
  }
  for (const Parameter& parameter : own) {
    // A chain picks a kernel by that name.
    if (parameter.name == "kernel") function.location.fail("kernel is a keyword; rename the parameter");
    if (std::ranges::count(own, parameter.name, &Parameter::name) > 1) {
      function.location.fail(
          fmt::format("{} has two parameters named {}; rename one", function.name, parameter.name));
    }
  }
}

}  // namespace

bool is_picture(const Parameter& parameter) {
  return parameter.type == "Image" || parameter.type == "image2d_t";
}

Entry recognise(const Function& function) {
  Entry entry{nearest_convention(function), function};
  const std::vector<Parameter>& actual = function.parameters;
  const std::vector<Parameter> wanted = leading_parameters(entry.convention, actual);
  bool right = function.is_kernel || function.result == "float4";
  std::string account =
      right ? "" : fmt::format("\n      {:<36} should return float4", function.result + " " + function.name);
  for (std::size_t at = 0; at < std::max(actual.size(), wanted.size()); ++at) {
    const bool present = at < actual.size();
    const bool leading = at < wanted.size();
    const bool good = present && (leading ? fits(actual[at].type, wanted[at].type)
                                          : is_settable(actual[at], entry.convention));
    std::string verdict =
        good ? "is a parameter" : "cannot be set from a chain; use a number or a vector of numbers";
    if (leading) {
      verdict =
          good ? "is " + wanted[at].name : fmt::format("should be {} {}", wanted[at].type, wanted[at].name);
      entry.roles.push_back(wanted[at].name);
    }
    account += fmt::format("\n  {:>2}. {:<36} {}", at + 1,
                           present ? actual[at].type + " " + actual[at].name : "(missing)", verdict);
    right = right && good;
  }
  if (!right) function.location.fail(heading(entry) + ":" + account);
  check_own_parameters(entry);
  return entry;
}

}  // namespace cvocl::user
