#include "filters/user/user_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "filters/user/stages.hpp"
#include "filters/user/values.hpp"

namespace cvocl {
namespace {

using namespace user;

constexpr const char* kFamily = "Your own";

Kernel kernel_of(KernelText text, const Declarations& declarations, const Function& function) {
  Kernel kernel{std::filesystem::path(text.files.front()).filename(), std::move(text), recognise(function)};
  kernel.annotations = read_annotations(kernel.text, declarations, kernel.entry);
  if (!function.is_kernel) kernel.isolated = isolate(kernel.text, declarations);
  return kernel;
}

/// `pixel`, which may call `color`, or else `color`.
const Function& pixel_function(const Declarations& declarations, const std::string& path) {
  for (const char* name : {"pixel", "color"}) {
    const auto found = std::ranges::find(declarations.functions, name, &Function::name);
    if (found != declarations.functions.end()) return *found;
  }
  std::string others;
  for (const Function& function : declarations.functions)
    others += (others.empty() ? ", only " : ", ") + function.name;
  throw UsageError(
      fmt::format("{} defines no float4 color(float4 p), float4 pixel(Image src, int2 xy) or __kernel{}; "
                  "`cvocl new FILE.cl` writes an example",
                  path, others));
}

Stage bind_kernel(const Kernel& kernel, const Args& args, const Shape& input) {
  Values values;
  for (const Function::Parameter& parameter : kernel.entry.own_parameters()) {
    if (is_picture(parameter)) {
      values.emplace_back(Picture{parameter.name, args.images.at(parameter.name)});
    } else {
      values.emplace_back(argument_of_type(parameter.type, parameter.name, args.text(parameter.name)));
    }
  }
  return kernel.entry.is_raw() ? raw_stage(kernel, values, input)
                               : function_stage(kernel, values, input, args.operands_in_strips);
}

Stage bind_expression(const Args& args, const Shape& input) {
  std::string expression = args.text("text");
  expression.erase(expression.find_last_not_of("; \t\r\n") + 1);
  if (expression.empty()) throw UsageError("the expression is empty; try 1 - p");
  std::string source = kernel_file("user/expression.cl").text;
  constexpr std::string_view kSlot = "EXPRESSION";
  source.replace(source.find(kSlot), kSlot.size(), fmt::format("\n#line 1\n{}\n#line 1\n", expression));
  KernelText text = kernel_text_of("expr", source);
  const Declarations declarations = find_declarations(text);
  Kernel kernel = kernel_of(std::move(text), declarations, pixel_function(declarations, "the expression"));
  if (!kernel_text_of("expr", expression).mentions("src")) kernel.annotations.radius = 0;
  return function_stage(kernel, {}, input);
}

}  // namespace

bool names_kernel_file(std::string_view name) {
  return name.ends_with(".cl") || name.ends_with(".CL");
}

bool is_users_kernel(const Filter& filter) {
  return filter.family == kFamily;
}

Filter kernel_file_filter(const std::string& path, const KernelFileOptions& options) {
  KernelText text = options.source ? kernel_text_of(path, *options.source) : read_kernel_text(path);
  const Declarations declarations = find_declarations(text);
  Filter filter{.name = path, .family = kFamily, .help = summary_of(text), .source_files = text.files};

  Param choice = Param::choice("kernel", {}, "Which of the file's kernels to run");
  for (const Function& function : declarations.functions) {
    if (function.is_kernel) choice.choices.push_back(function.name);
  }
  const bool raw = !choice.choices.empty();
  if (raw && !options.kernel.empty()) choice.check(options.kernel);
  if (choice.choices.size() > 1 && options.kernel.empty()) {
    filter.params = {choice};
    filter.bind = [](const Args& args, const Shape&) -> Stage {
      throw UsageError("pick the kernel by name, as in kernel=" + args.text("kernel"));
    };
    return filter;
  }
  if (raw) choice.fallback = options.kernel.empty() ? choice.choices.front() : options.kernel;

  const Function& function =
      raw ? *std::ranges::find(declarations.functions, choice.fallback, &Function::name)
          : pixel_function(declarations, path);
  const auto kernel = std::make_shared<Kernel>(kernel_of(std::move(text), declarations, function));
  if (options.ignore_radius) kernel->annotations.radius.reset();
  filter.params = kernel->annotations.params;
  if (raw) filter.params.push_back(choice);
  filter.gestures = kernel->annotations.gestures;
  filter.bind = [kernel](const Args& args, const Shape& input) { return bind_kernel(*kernel, args, input); };
  return filter;
}

Filter expression_filter() {
  return {.name = "expr",
          .family = kFamily,
          .help =
              "An OpenCL expression over the pixel p (float4, also r, g, b, a), its position (x, y, xy, uv, "
              "size) "
              "and the time (t, frame). Alpha is carried.",
          .params = {Param::text("text", "The expression; in a chain, put a backslash before , : and =")},
          .examples = {"expr:1-p"},
          .bind = bind_expression};
}

}  // namespace cvocl
