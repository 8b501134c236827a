#include "filters/user/plain_binding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "core/suggest.hpp"
#include "core/text.hpp"
#include "filters/user/argument_names.hpp"
#include "filters/user/inlined_body.hpp"
#include "filters/user/pixel_layout.hpp"
#include "filters/user/values.hpp"

namespace cvocl::user {
namespace {

using Candidates = std::vector<Binding*>;

/// Those that @param gives a default or a range. Doxygen's @param gives neither.
std::set<std::string> names_with_values(const KernelText& text) {
  std::set<std::string> names;
  for (const KernelText::CommentLine& comment : text.comments) {
    std::string tag;
    std::string name;
    std::string value;
    std::istringstream(comment.text) >> tag >> name >> value;
    const std::size_t digit = value.find_first_not_of("+-.");
    if (tag == "@param" && digit != std::string::npos &&
        std::isdigit(static_cast<unsigned char>(value[digit])) != 0)
      names.insert(name);
  }
  return names;
}

/// Keeps those that pass, unless none does.
template <class Test>
void prefer(Candidates& candidates, const Test& test) {
  if (std::ranges::none_of(candidates, [&](const Binding* one) { return test(*one); })) return;
  std::erase_if(candidates, [&](const Binding* one) { return !test(*one); });
}

bool is_write_only(const Binding& argument) {
  return argument.type.find("write_only") != std::string::npos;
}

bool is_surely_written(const Binding& argument) {
  return is_write_only(argument) || argument.use.is_written;
}

bool may_be_written(const Binding& argument) {
  const std::optional<Pointer> pointer = pointer_of(argument.type);
  return is_surely_written(argument) ||
         (pointer && pointer->space == "global" && !argument.is_const && argument.use.escapes);
}

class PlainBinder {
 public:
  PlainBinder(Entry& entry, const KernelText& text, const Declarations& declarations)
      : entry_(entry),
        given_(names_with_values(text)),
        own_code_(entry.function.body(text)),
        code_(inlined_body(text, declarations, entry.function)),
        body_(code_, measure_names()) {
    for (Binding& argument : entry.arguments) {
      if (is_image(argument) || pointer_of(argument.type)) argument.use = body_.use_of(argument.name);
      // It may be named in a macro alone.
      argument.use.escapes |= !text.macros.empty() && !has_any(code_, {argument.name});
      // A helper may be the one that reads or writes it.
      const std::string call = is_write_only(argument) ? "write_image" : "read_image";
      for (const char* suffix : {"f", "ui", "i"}) {
        if (argument.use.image_suffix.empty() && text.text.find(call + suffix) != std::string::npos)
          argument.use.image_suffix = suffix;
      }
    }
  }

  void bind(const ImageChoices& choices) {
    for (Binding& argument : entry_.arguments) {
      if (argument.role == Role::number) bind_by_type(argument);
    }
    if (entry_.convention == Entry::Convention::plain) {
      choose_images(choices);
      bind_measures();
      read_habits();
    }
    for (Binding* argument : memory_) {
      if (argument->role == Role::number) bind_further(*argument);
    }
  }

 private:
  [[noreturn]] void fail(const Binding& argument, const std::string& fault) const {
    entry_.function.location.fail(fmt::format("the argument {} {} of {} {}", argument.type, argument.name,
                                              entry_.function.name, fault));
  }

  [[nodiscard]] std::optional<NamedMeasure> measure_of(const Binding& argument) const {
    const std::optional<NumericType> type = numeric_type(argument.type);
    if (argument.role != Role::number || !type || !type->is_integer || given_.contains(argument.name))
      return std::nullopt;
    const std::optional<NamedMeasure> measure = measure_named(argument.name);
    if (type->lanes == 1) return measure;
    const bool is_size = (measure && measure->role == Role::count) ||
                         is_one_of(lower_case(argument.name), {"dim", "dims", "dimensions", "resolution"});
    return type->lanes == 2 && is_size ? std::optional(NamedMeasure{Role::size}) : std::nullopt;
  }

  [[nodiscard]] MeasureNames measure_names() const {
    MeasureNames names{.dimensions = entry_.habits.dimensions};
    std::set<std::string> integers;
    for (const Binding& argument : entry_.arguments) {
      const Role role = measure_of(argument).value_or(NamedMeasure{Role::number}).role;
      if (role == Role::width) names.widths.insert(argument.name);
      if (role == Role::input_pitch) names.pitches.insert(argument.name);
      if (role == Role::channels) names.channels.insert(argument.name);
      if (role == Role::height) names.heights.insert(argument.name);
      if (role == Role::count) names.counts.insert(argument.name);
      const std::optional<NumericType> type = numeric_type(argument.type);
      if (type && type->is_integer && (role == Role::number || role == Role::count))
        integers.insert(argument.name);
    }
    // With no better name, the N of i * N + j is the length of a row.
    if (names.widths.empty() && names.pitches.empty() && names.dimensions > 1) names.widths = integers;
    return names;
  }

  void bind_by_type(Binding& argument) {
    const std::optional<Pointer> pointer = pointer_of(argument.type);
    if (argument.type == "sampler_t") {
      argument.role = Role::sampler;
    } else if (pointer && pointer->space == "local") {
      argument.role = Role::local;
    } else if (pointer && argument.use.is_atomic) {
      add_result(argument, pointer->element);
    } else if (pointer || is_image(argument)) {
      memory_.push_back(&argument);
    } else if (!param_of_type(argument.type, "")) {
      fail(argument,
           "cannot be set from a chain; use a number, a vector, a pointer, an image2d_t or a sampler_t, or "
           "define its type with -D");
    }
  }

  void add_result(Binding& argument, const std::string& element) {
    const std::optional<NumericType> type = numeric_type(element);
    if (!type || type->lanes != 1)
      fail(argument,
           fmt::format("is counted into; declare it with \"// @result {} uint[N]\"", argument.name));
    argument.role = Role::result;
    Result& result = entry_.results.emplace_back(Result{argument.name, element, std::nullopt, false});
    if (std::ranges::all_of(argument.use.subscripts, [](const std::string& text) { return text == "0"; })) {
      result.count = 1;
    } else if (sounds_like_histogram(argument.name)) {
      result.count = 256;
    }
  }

  /// The argument that `option` names, if it names one.
  Binding* chosen(const std::string& option, const std::string& value) {
    Binding* found = nullptr;
    for (const std::string_view item : list_items(value)) {
      const auto named = std::ranges::find_if(memory_, [&](const Binding* one) { return one->name == item; });
      if (named != memory_.end()) found = *named;
      if (named != memory_.end() || value.empty() || std::ranges::count(format_names(), item) > 0) continue;
      throw UsageError(fmt::format("{} cannot be \"{}\"; it takes {}, or the name of a pointer or an image{}",
                                   option, item, fmt::join(format_names(), "|"),
                                   did_you_mean(item, format_names())));
    }
    return found;
  }

  Binding* find_output(const Binding* input) {
    Candidates written = memory_;
    std::erase_if(written, [&](const Binding* one) {
      if (is_surely_written(*one)) return false;
      // With a result to fill, a kernel that only passes its pointer on may well leave the picture alone.
      return !may_be_written(*one) || sounds_like_table(one->name) ||
             (!entry_.results.empty() && !sounds_like_output(one->name));
    });
    prefer(written, [&](const Binding& one) { return &one != input; });
    prefer(written, [](const Binding& one) { return sounds_like_output(one.name); });
    prefer(written, is_surely_written);
    prefer(written, [](const Binding& one) { return !sounds_like_input(one.name); });
    prefer(written, [](const Binding& one) { return !one.use.is_read; });
    if (written.size() > 1 && is_surely_written(*written[0])) {
      fail(*written[1], fmt::format("is written, and so is {0}; pick the picture with out={0} or out={1}",
                                    written[0]->name, written[1]->name));
    }
    return written.empty() ? nullptr : written.back();
  }

  Binding* find_input(Binding* output) {
    Candidates read = memory_;
    std::erase_if(read, [&](const Binding* one) {
      if (one == output || is_write_only(*one) || (one->use.is_written && !one->use.is_read)) return true;
      const bool is_table =
          sounds_like_table(one->name) || one->type.starts_with("constant ") || given_.contains(one->name);
      return is_table && !sounds_like_input(one->name) && !one->use.index.is_global;
    });
    prefer(read, [](const Binding& one) { return sounds_like_input(one.name); });
    prefer(read, [](const Binding& one) { return !sounds_like_table(one.name); });
    prefer(read,
           [](const Binding& one) { return is_image(one) || one.use.index.is_global || one.use.escapes; });
    const bool may_be_in_place = output != nullptr && !is_image(*output) &&
                                 (output->use.is_read || (output->use.escapes && read.empty()));
    // One that is only written draws on the picture, unless its name says otherwise.
    const bool draws = output != nullptr && !is_image(*output) && !sounds_like_output(output->name);
    if (read.empty()) return may_be_in_place || draws ? output : nullptr;
    Binding* first = read.front();
    const bool comes_first = may_be_in_place && output < first && !sounds_like_output(output->name);
    return comes_first && !sounds_like_input(first->name) ? output : first;
  }

  void choose_images(const ImageChoices& choices) {
    Binding* input = chosen("in", choices.in);
    Binding* output = chosen("out", choices.out);
    if (output == nullptr) output = find_output(input);
    if (input == nullptr) input = find_input(output);
    if (input != nullptr && is_write_only(*input)) fail(*input, "cannot be read; give in= another argument");
    if (output != nullptr && is_image(*output) && !is_write_only(*output))
      fail(*output, "cannot be written; give out= another argument");
    if (output == nullptr && entry_.results.empty()) {
      entry_.function.location.fail(
          fmt::format("{} seems to write no picture and no result; name its output with out=NAME, or declare "
                      "\"// @result "
                      "NAME TYPE[N]\"",
                      entry_.function.name));
    }
    if (input != nullptr) input->role = Role::input;
    if (output != nullptr) output->role = output == input ? Role::in_place : Role::output;
  }

  void bind_further(Binding& argument) {
    if (is_surely_written(argument)) {
      argument.role = Role::scratch;
      return;
    }
    const auto is_indexed_as = [&](const Binding* image) {
      return image != nullptr && entry_.convention == Entry::Convention::plain &&
             argument.use.index.is_global &&
             std::ranges::any_of(argument.use.subscripts, [&](const std::string& text) {
               return image->use.subscripts.contains(text);
             });
    };
    const bool is_picture =
        is_indexed_as(entry_.find(Role::input)) || is_indexed_as(entry_.find(Role::output));
    argument.role =
        is_image(argument) || (is_picture && !given_.contains(argument.name)) ? Role::picture : Role::list;
    if (argument.role == Role::list && !numeric_type(pointer_of(argument.type).value_or(Pointer()).element))
      fail(argument,
           "takes no list, since it points to no numbers; name it with in= or out= if it is the picture");
  }

  /// A plain w or width measures something else, such as a mask, where another one makes the subscripts.
  [[nodiscard]] bool is_outranked(const Binding& argument) const {
    const std::string name = lower_case(argument.name);
    const std::string_view width = name == "h" ? "w" : name == "height" ? "width" : std::string_view(name);
    if (!is_one_of(width, {"w", "width"})) return false;
    std::set<bool> in_subscripts;
    for (const std::string& other : widths_) {
      if (body_.scales_the_position(other)) in_subscripts.insert(lower_case(other) == width);
    }
    return in_subscripts == std::set{false} &&
           std::ranges::any_of(widths_, [&](const std::string& one) { return lower_case(one) == width; });
  }

  void bind_measures() {
    widths_ = measure_names().widths;
    for (Binding& argument : entry_.arguments) {
      const std::optional<NamedMeasure> measure = measure_of(argument);
      if (!measure || (measure->role == Role::bins && entry_.results.empty())) continue;
      const bool counts = measure->role == Role::count;
      const std::optional<int> step =
          counts && entry_.habits.dimensions == 1 ? body_.bounded_step(argument.name) : std::nullopt;
      const bool agrees = counts ? step.has_value() : body_.scales_an_index(argument.name);
      if ((measure->is_doubtful && has_any(code_, {argument.name}) && !agrees) || is_outranked(argument))
        continue;
      argument.use.index.step = step.value_or(1);
      const bool is_outputs = sounds_like_output(argument.name) || entry_.find(Role::input) == nullptr;
      argument.role = measure->role == Role::input_pitch && is_outputs ? Role::output_pitch : measure->role;
    }
  }

  void read_habits() {
    std::set<std::string> sizes{"get_image_width", "get_image_dim"};
    for (const Binding& argument : entry_.arguments) {
      if (argument.role == Role::width || argument.role == Role::size || argument.role == Role::count ||
          (argument.role == Role::height && entry_.habits.dimensions == 1))
        sizes.insert(argument.name);
    }
    // A helper that compares is more likely to clamp than to stop a work-item.
    entry_.habits.checks_bounds = BodyReader(own_code_, {}).compares_with(sizes);
    const Binding* input = entry_.find(Role::input);
    const Binding* image = input != nullptr ? input : entry_.find(Role::output);
    const Binding* output = entry_.find(Role::output);
    entry_.habits.by_columns =
        output != nullptr && output->use.index.spans_rows && output->use.index.row_dimensions == 0;
    if (image == nullptr || is_image(*image)) return;
    unsigned rows = image->use.index.row_dimensions;
    if (rows == 0 && entry_.habits.dimensions > 1)
      rows = body_.variable("row").dimensions | body_.variable("y").dimensions;
    entry_.habits.rows_first = rows == 1;
  }

  Entry& entry_;
  std::set<std::string> given_;
  Code own_code_;
  std::vector<KernelText::Word> code_;
  BodyReader body_;
  std::set<std::string> widths_;
  /// The pointers and images that may hold pictures.
  Candidates memory_;
};

}  // namespace

void bind_by_types_and_names(Entry& entry, const KernelText& text, const Declarations& declarations,
                             const ImageChoices& choices) {
  entry.habits = range_habits(text, declarations, entry.function);
  PlainBinder(entry, text, declarations).bind(choices);
}

std::vector<Param> plain_params(const Entry& entry) {
  std::vector<Param> params;
  for (const auto& [role, name] : {std::pair(Role::input, "in"), std::pair(Role::output, "out")}) {
    const Binding* image = entry.find(role);
    if (image == nullptr) continue;
    params.push_back(
        Param::text(name, fmt::format("The pixels in {}: {}", image->name, fmt::join(format_names(), "|")))
            .or_absent());
    params.back().choices = format_names();
  }
  std::ranges::move(range_params(), std::back_inserter(params));
  return params;
}

}  // namespace cvocl::user
