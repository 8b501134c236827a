#include "plan/codegen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/quotes.hpp"
#include "plan/description.hpp"
#include "plan/layout.hpp"

namespace cvocl {
namespace {

std::string pixel_type(const Shape& shape) {
  return shape.depth == Depth::f32 ? "float4" : "int4";
}

/// The macros that kernels/lib/base.cl documents for a step's input and output.
Defines with_formats(Defines defines, const Shape& input, const Shape& output) {
  for (const auto& [prefix, name, shape] :
       {std::tuple("IN", "In", input), std::tuple("OUT", "Out", output)}) {
    defines[fmt::format("{}_CHANNELS", prefix)] = std::to_string(shape.channels);
    defines[fmt::format("{}_BYTES", prefix)] = std::to_string(shape.sample_bytes());
    defines[fmt::format("{}_LABELS", prefix)] = shape.depth == Depth::i32 ? "1" : "0";
    defines[fmt::format("{}_WHITE", prefix)] = fmt::format("{:.1f}f", shape.white());
    defines[fmt::format("{}Pixel", name)] = pixel_type(shape);
  }
  defines["BGR"] = input.order == ChannelOrder::bgr ? "1" : "0";
  return defines;
}

class Program {
 public:
  Program(const Plan& plan, const Pass& pass, Serves serves) : plan_(plan), pass_(pass), serves_(serves) {}

  std::string write() && {
    if (pass_.kernel.own_launch) {
      for (const Source& source : pass_.kernel.sources) include(source);
      return std::move(text_);
    }
    write_preambles();
    write_configuration();
    write_parameter_lists();
    include(kernel_file("lib/base.cl"));
    if (serves_ == Serves::batch) write_unpacking();
    write_hook("before_kernel", "in_size", pass_.before);
    write_hook("after_kernel", "out_size", pass_.after);
    write_kernel();
    return std::move(text_);
  }

 private:
  void define(const Defines& defines) {
    for (const auto& [name, value] : defines) text_ += fmt::format("#define {} {}\n", name, value);
  }

  void define(std::string_view name, int value) { text_ += fmt::format("#define {} {}\n", name, value); }

  void include(const Source& source) {
    // Debug formatting escapes the name as C does.
    text_ += fmt::format("#line 1 {}\n{}\n#line 1 \"generated\"\n", in_quotes(source.name), source.text);
  }

  void write_preambles() {
    std::set<std::string_view> written;
    const auto write_new = [&](const std::vector<Source>& preamble) {
      for (const Source& source : preamble) {
        if (written.insert(source.text).second) include(source);
      }
    };
    for (const FusedPoint& point : pass_.before) write_new(point.step.preamble);
    write_new(pass_.kernel.preamble);
    for (const FusedPoint& point : pass_.after) write_new(point.step.preamble);
  }

  void write_configuration() {
    define("CPU", plan_.target.cpu ? 1 : 0);
    for (const auto& [prefix, image] :
         {std::pair("SRC", pass_.source), std::pair("DST", pass_.destination)}) {
      const Shape& shape = image ? plan_.images[*image] : pass_.kernel_input;
      define(fmt::format("{}_CHANNELS", prefix), shape.channels);
      define(fmt::format("{}_BYTES", prefix), shape.sample_bytes());
    }
  }

  void write_parameter_lists() {
    std::string declarations = "FIXED_PARAMS";
    std::string names = "FIXED_ARGS";
    for (const Parameter& parameter : parameters_of(pass_)) {
      if (parameter.image) {
        declarations += fmt::format(", global const uchar* restrict {0}, uint {0}_step", parameter.name);
        names += fmt::format(", {0}, {0}_step", parameter.name);
      } else {
        declarations += fmt::format(", {} {}", type_of(*parameter.argument), parameter.name);
        names += ", " + parameter.name;
      }
    }
    define({{"PARAMS", declarations}, {"ARGS", names}});
  }

  /// A batch has all its tables in global memory.
  [[nodiscard]] std::string type_of(const Argument& argument) const {
    constexpr std::string_view kConstant = "constant ";
    const bool moves = serves_ == Serves::batch && argument.type.starts_with(kConstant);
    return moves ? "global const " + argument.type.substr(kConstant.size()) : argument.type;
  }

  /// UNPACK declares PARAMS from the description of the work-group's image.
  void write_unpacking() {
    include(kernel_file("lib/batch.cl"));
    const std::vector<Parameter> parameters = parameters_of(pass_);
    const DescriptionLayout layout = description_layout(parameters);
    std::string unpack = fmt::format("UNPACK_HEAD({})", layout.bytes);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Argument& argument = *parameters[i].argument;
      const char* form =
          parameters[i].image ? " global const uchar* restrict {1} = batch_in + described(uint, {2});"
                                " uint {1}_step = described(uint, {2} + 4);"
          : std::holds_alternative<Argument::Bytes>(argument.value) ? " {0} {1} = described({0}, {2});"
          : std::holds_alternative<Argument::Table>(argument.value)
              ? " {0} {1} = ({0})(batch_in + described(uint, {2}));"
              : " {0} {1} = ({0})(batch_scratch + described(uint, {2}));";
      unpack += fmt::format(fmt::runtime(form), type_of(argument), parameters[i].name, layout.places[i]);
    }
    define({{"UNPACK", unpack}});
  }

  /// Only a kernel may declare local memory, so it cannot be a function that a batch's kernel calls. Its
  /// first line is replaced instead.
  void include_kernel(Source source) {
    constexpr std::string_view kOpening = "KERNEL pass(PARAMS) {";
    for (std::size_t at = 0;
         serves_ == Serves::batch && (at = source.text.find(kOpening, at)) != std::string::npos;) {
      source.text.replace(at, kOpening.size(), "KERNEL pass(BATCH_PARAMS) { UNPACK");
    }
    include(source);
  }

  [[nodiscard]] std::string call_of(const FusedPoint& point, const std::string& name) const {
    std::string call = fmt::format("{}(as_{}(p), at", name, pixel_type(point.input));
    for (const Argument& argument : point.step.arguments) {
      const std::string parameter = name + "_" + argument.name;
      const std::optional<int> image = image_of(argument, point.images);
      if (std::holds_alternative<Argument::Pixel>(argument.value)) {
        const Shape& shape = plan_.images[*image];
        call += fmt::format(
            ", as_{0}(load_pixel_of_run(row_of({1}, {1}_step, xy.y), xy.x - i, i, run, {2}, {3}))",
            argument.type, parameter, shape.channels, shape.sample_bytes());
      } else if (image) {
        call += fmt::format(", {0}, {0}_step", parameter);
      } else {
        call += ", " + parameter;
      }
    }
    return call + ")";
  }

  /// The pixel at `xy` is number `i` of a run of `run`, so that further images are read in whole words too.
  void write_hook(std::string_view hook, std::string_view size, const std::vector<FusedPoint>& points) {
    std::string body;
    for (const FusedPoint& point : points) {
      const std::string name = point_name(points_written_++);
      const Shape& output = point.step.output;
      Defines defines = with_formats(point.step.defines, point.input, output);
      defines["POINT"] = name;
      define(defines);
      include(point.step.source);
      for (const auto& entry : defines) text_ += fmt::format("#undef {}\n", entry.first);
      body += fmt::format("  p = as_stored(as_int4({}), {}, {});\n", call_of(point, name), output.channels,
                          output.sample_bytes());
    }
    text_ += fmt::format("INLINE int4 {}(PARAMS, int4 p, int2 xy, int i, int run) {{\n", hook);
    if (!body.empty())
      text_ += fmt::format("  const Position at = position_of(xy, {}, region);\n{}", size, body);
    text_ += "  return p;\n}\n";
  }

  void write_kernel() {
    const KernelStep& kernel = pass_.kernel;
    const Tiling& tiling = pass_.tiling;
    define(with_formats(kernel.defines, pass_.kernel_input, kernel.output.value_or(pass_.kernel_input)));
    define("HAS_BEFORE", pass_.before.empty() ? 0 : 1);
    define("HAS_AFTER", pass_.after.empty() ? 0 : 1);
    define("SPAN", tiling.span);
    define("ROWS", tiling.rows);
    define("GROUP_X", tiling.group_x);
    define("GROUP_Y", tiling.group_y);
    define("ITEM_SAMPLES", pass_.item_samples);
    include(kernel_file("lib/pixels.cl"));
    if (kernel.unit == KernelStep::Unit::samples) include(kernel_file("lib/lanes.cl"));
    if (kernel.tile_radius) {
      const TileLayout tile = tile_layout(pass_);
      define("RADIUS_X", kernel.tile_radius->width);
      define("RADIUS_Y", kernel.tile_radius->height);
      define("TILE_UNIT", tile.unit);
      define("TILE_MARGIN", tile.margin);
      define("TILE_UNITS", tile.units_across);
      define("TILE_ROWS", tile.rows);
      include(kernel_file("lib/tile.cl"));
    }
    if (kernel.generate) include_kernel(kernel.generate(tiling));
    for (const Source& source : kernel.sources) include_kernel(source);
  }

  const Plan& plan_;
  const Pass& pass_;
  Serves serves_;
  std::string text_;
  std::size_t points_written_ = 0;
};

/// Follows what Program reads. A test compares the two on every filter's examples.
class ProgramKey {
 public:
  ProgramKey(const Plan& plan, const Pass& pass) : plan_(plan) {
    const KernelStep& kernel = pass.kernel;
    const Tiling& tiling = pass.tiling;
    const cv::Size radius = kernel.tile_radius.value_or(cv::Size(-1, -1));
    add(plan.target.cpu, tiling.span, tiling.rows, tiling.group_x, tiling.group_y, pass.item_samples);
    add(pass.source, pass.destination, pass.kernel_input, kernel.output.value_or(pass.kernel_input));
    add(kernel.unit, radius.width, radius.height, bool(kernel.own_launch), kernel.sources, kernel.preamble);
    if (kernel.generate) add(kernel.generate(tiling));
    add_step(kernel, pass.images);
    add(pass.before, pass.after);
  }

  [[nodiscard]] std::size_t value() const { return bits_; }

 private:
  template <class... Values>
  void add(const Values&... values) {
    (mix(values), ...);
  }

  template <class AnyStep>
  void add_step(const AnyStep& step, const NamedImages& images) {
    add(step.defines.size(), step.arguments.size());
    for (const auto& [name, value] : step.defines) add(name, value);
    for (const Argument& argument : step.arguments) {
      const auto* bytes = std::get_if<Argument::Bytes>(&argument.value);
      add(argument.type, argument.name, argument.value.index(), bytes != nullptr ? bytes->size() : 0,
          image_of(argument, images));
    }
  }

  template <class Value>
  void mix(const Value& value) {
    bits_ = (bits_ ^ std::hash<Value>()(value)) * 0xbf58476d1ce4e5b9;
    bits_ ^= bits_ >> 29;
  }
  template <class Value>
  void mix(const std::vector<Value>& values) {
    add(values.size());
    for (const Value& value : values) add(value);
  }
  void mix(const Shape& shape) { add(shape.channels, shape.depth, shape.order); }
  void mix(const std::optional<int>& image) { image ? add(plan_.images[*image]) : add(0); }
  void mix(const Source& source) { add(source.name, source.text); }
  void mix(const FusedPoint& point) {
    add(point.input, point.step.output, point.step.source, point.step.preamble);
    add_step(point.step, point.images);
  }

  const Plan& plan_;
  std::size_t bits_ = 1;
};

}  // namespace

std::size_t program_key(const Plan& plan, const Pass& pass) {
  return ProgramKey(plan, pass).value();
}

std::string generate_source(const Plan& plan, const Pass& pass, Serves serves) {
  return Program(plan, pass, serves).write();
}

std::string build_options(const Plan& plan, const Pass& pass) {
  // Guarding denormals adds three instructions to each root, reciprocal and exponential on NVIDIA's GPUs.
  // Integer images have none to lose.
  const auto is_float = [&](std::optional<int> image) {
    return image && plan.images[*image].depth == Depth::f32;
  };
  const bool keep_denormals = pass.kernel.own_launch || is_float(pass.source) || is_float(pass.destination) ||
                              std::ranges::any_of(parameters_of(pass), is_float, &Parameter::image);
  return keep_denormals ? "" : "-cl-denorms-are-zero";
}

}  // namespace cvocl
