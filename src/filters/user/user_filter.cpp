#include "filters/user/user_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "filters/user/macros.hpp"
#include "filters/user/raw_call.hpp"
#include "filters/user/stages.hpp"

namespace cvocl {
namespace {

using namespace user;

constexpr const char* kFamily = "Your own";

Kernel kernel_of(KernelText text, const Declarations& declarations, const Function& function,
                 const ImageChoices& choices = {}) {
  Entry entry = recognise(text, declarations, function, choices);
  Kernel kernel{std::filesystem::path(text.files.front()).filename(), std::move(text), std::move(entry)};
  kernel.annotations = read_annotations(kernel.text, declarations, kernel.entry);
  if (!function.is_kernel) kernel.isolated = isolate(kernel.text, declarations);
  for (const Function& other : declarations.functions) {
    if (other.is_kernel) kernel.names_in_file.push_back(other.name);
  }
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

/// Only a stage that is given macros has it, so that it comes between no bare values.
void add_define_param(Filter& filter, const std::optional<std::string>& define) {
  if (define) filter.params.push_back(Param::text(std::string(kDefine), "Macros, as in A=1/B=2").or_absent());
}

Stage bind_expression(const Args& args, const Shape& input) {
  std::string expression = args.text("text");
  expression.erase(expression.find_last_not_of("; \t\r\n") + 1);
  if (expression.empty()) throw UsageError("the expression is empty; try 1 - p");
  const std::string macros = args.has(kDefine) ? macro_lines(args.text(kDefine)) : "";
  std::string source = kernel_file("user/expression.cl").text;
  constexpr std::string_view kSlot = "EXPRESSION";
  // It may end in a comment. An error in what follows is placed at its end.
  const std::size_t last_line = expression.rfind('\n') + 1;
  source.replace(
      source.find(kSlot), kSlot.size(),
      fmt::format("\n#line 1\n{}\n#line {}\n{}", expression, std::ranges::count(expression, '\n') + 1,
                  std::string(expression.size() - last_line, ' ')));
  KernelText text = kernel_text_of("expr", source, macros);
  const Declarations declarations = find_declarations(text);
  Kernel kernel = kernel_of(std::move(text), declarations, pixel_function(declarations, "the expression"));
  if (!kernel_text_of("expr", expression).mentions("src") && macros.find("src") == std::string::npos)
    kernel.annotations.radius = 0;
  return function_stage(kernel, {}, input);
}

}  // namespace

bool names_kernel_file(std::string_view name) {
  return name.ends_with(".cl") || name.ends_with(".CL");
}

bool is_users_kernel(const Filter& filter) {
  return filter.family == kFamily;
}

void KernelFileOptions::note(std::string_view key, const std::string& value) {
  if (key == "kernel") kernel = value;
  if (key == kDefine) define = value;
  if (key == "in") in = value;
  if (key == "out") out = value;
}

const KernelBinding* kernel_binding(const Stage& stage) {
  for (const Step& step : stage.steps) {
    const auto* kernel = std::get_if<KernelStep>(&step);
    if (const auto* call = kernel != nullptr ? kernel->own_launch.target<RawCall>() : nullptr)
      return &call->account;
  }
  return nullptr;
}

Filter kernel_file_filter(const std::string& path, const KernelFileOptions& options) {
  const std::string macros = options.define ? macro_lines(*options.define) : "";
  KernelText text =
      options.source ? kernel_text_of(path, *options.source, macros) : read_kernel_text(path, macros);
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
    add_define_param(filter, options.define);
    filter.bind = [](const Args& args, const Shape&) -> Stage {
      throw UsageError("pick the kernel by name, as in kernel=" + args.text("kernel"));
    };
    return filter;
  }
  if (raw) choice.fallback = options.kernel.empty() ? choice.choices.front() : options.kernel;

  const Function& function =
      raw ? *std::ranges::find(declarations.functions, choice.fallback, &Function::name)
          : pixel_function(declarations, path);
  const auto kernel =
      std::make_shared<Kernel>(kernel_of(std::move(text), declarations, function, {options.in, options.out}));
  if (options.ignore_radius) kernel->annotations.radius.reset();
  filter.params = kernel->annotations.params;
  if (raw) filter.params.push_back(choice);
  add_define_param(filter, options.define);
  filter.gestures = kernel->annotations.gestures;
  filter.bind = [kernel](const Args& args, const Shape& input) {
    return (kernel->entry.is_raw() ? raw_stage : function_stage)(*kernel, args, input);
  };
  return filter;
}

Filter expression_filter(const std::optional<std::string>& define) {
  Filter filter{
      .name = "expr",
      .family = kFamily,
      .help =
          "An OpenCL expression over the pixel p (float4, also r, g, b, a), its position (x, y, xy, uv, "
          "size) "
          "and the time (t, frame). Alpha is carried.",
      .params = {Param::text("text", "The expression; in a chain, put a backslash before , : and =")},
      .examples = {"expr:1-p"},
      .bind = bind_expression};
  add_define_param(filter, define);
  return filter;
}

}  // namespace cvocl
