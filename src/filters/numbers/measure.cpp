#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/filter.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "filters/common/moments.hpp"
#include "filters/common/perceptual_hash.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// The surveys, numbered by their first scratch slot.
enum class Subject { channels = 0, laplacian = 2, areas = 4 };

struct MeasuredColumn {
  Subject subject;
  Column column;
  std::function<Number(const Tally&)> number;
};

Param list_param() {
  Param list =
      Param::text("list", "Any of mean, std, min, max, sharpness, nonzero and phash, separated by /");
  list.choices = {"mean", "std", "min", "max", "sharpness", "nonzero", "phash"};
  return list.by_default("mean/std");
}

std::vector<std::string> measures_in(const std::string& list) {
  const std::vector<std::string> choices = list_param().choices;
  std::vector<std::string> names;
  for (const std::string_view name : list_items(list)) {
    const bool known = std::ranges::find(choices, name) != choices.end();
    if (!known || std::ranges::find(names, name) != names.end()) {
      throw UsageError(fmt::format("{} \"{}\"; list takes any of {}, each once, separated by /{}",
                                   known ? "repeated measure" : "no measure", name, fmt::join(choices, ", "),
                                   known ? "" : did_you_mean(name, choices)));
    }
    names.emplace_back(name);
  }
  return names;
}

/// mean, std, min or max. `unit` is what one sample counts for.
Number channel_number(const std::string& name, const Moments& moments, long double unit) {
  if (moments.count == 0) return {std::nan("")};
  const long double value = name == "mean"  ? moments.mean()
                            : name == "std" ? std::sqrt(moments.variance())
                            : name == "min" ? moments.least
                                            : moments.greatest;
  // Adding zero turns -0 into 0.
  return {static_cast<double>(value * unit) + 0.0, static_cast<double>(moments.count),
          name == "std" ? static_cast<double>(moments.mean() * unit) : 0};
}

std::vector<MeasuredColumn> columns_of_measure(const std::string& name, const Shape& input, double white) {
  using enum Column::Total;
  const bool floats = input.depth == Depth::f32;
  const long double unit = static_cast<long double>(white) / input.white();
  // A device sums floats to about 2^-24 of each term. Colour adds the rounding of each pixel's luma.
  const double rounding = floats ? 1e-6 : 0;
  if (name == "phash") {
    const Column column{.name = name, .total = none, .is_text = true};
    return {{Subject::areas, column, [](const Tally& tally) { return Number{perceptual_hash(tally)}; }}};
  }
  if (name == "sharpness") {
    const Column column{name, mean_of_rows, rounding * (input.has_colour() ? 100 : 1)};
    const long double step = floats ? unit / kFloatLaplacianScale : unit;
    return {{Subject::laplacian, column, [step](const Tally& tally) {
               const Moments moments = repacked<Moments>(tally).front();
               return Number{moments.count == 0 ? std::nan("")
                                                : static_cast<double>(moments.variance() * step * step)};
             }}};
  }
  if (name == "nonzero") {
    const Column column{name, mean_of_pixels};
    return {{Subject::channels, column, [](const Tally& tally) {
               const Moments moments = repacked<Moments>(tally).front();
               const auto pixels = static_cast<double>(moments.pixels);
               return Number{static_cast<double>(moments.nonzero) / pixels, pixels};
             }}};
  }
  const bool summed = name == "mean" || name == "std";
  const Column::Total total = name == "mean"  ? mean_of_pixels
                              : name == "std" ? deviation_of_pixels
                              : name == "min" ? least
                                              : greatest;
  std::vector<MeasuredColumn> columns;
  for (const ChannelColumn& own : channel_columns(name, input)) {
    const Column column{own.name, total, summed ? rounding : 0};
    columns.push_back({Subject::channels, column, [name, unit, channel = own.channel](const Tally& tally) {
                         return channel_number(name, repacked<Moments>(tally).at(channel), unit);
                       }});
  }
  return columns;
}

Survey survey_of(Subject subject, const std::vector<std::string>& names, const Shape& input) {
  const int slot = static_cast<int>(subject);
  if (subject == Subject::areas) return area_sums_survey(input, slot);
  if (subject == Subject::laplacian)
    return moments_survey(input, {.sums = true, .squares = true, .of_laplacian = true}, slot);
  const auto asked = [&](const char* name) { return std::ranges::find(names, name) != names.end(); };
  return moments_survey(input,
                        {.sums = asked("mean") || asked("std"),
                         .squares = asked("std"),
                         .range = asked("min") || asked("max"),
                         .nonzero = asked("nonzero")},
                        slot);
}

Measurement measurement_of(const std::vector<MeasuredColumn>& columns, const Survey& survey) {
  Measurement measurement = survey.measurement;
  for (const MeasuredColumn& own : columns) measurement.columns.push_back(own.column);
  measurement.rows = [columns](const Tally& tally) {
    std::vector<Numbers> rows(1);
    for (const MeasuredColumn& own : columns) rows[0].push_back(own.number(tally));
    return rows;
  };
  return measurement;
}

Stage measure_stage(const Args& args, const Shape& input) {
  const std::vector<std::string> names = measures_in(args.text("list"));
  // Neighbouring columns of one survey are one measurement.
  std::vector<Subject> subjects;
  std::vector<std::vector<MeasuredColumn>> groups;
  std::map<Subject, Survey> surveys;
  for (const std::string& name : names) {
    for (MeasuredColumn& column : columns_of_measure(name, input, args.white)) {
      if (subjects.empty() || subjects.back() != column.subject) {
        subjects.push_back(column.subject);
        groups.emplace_back();
      }
      if (!surveys.contains(column.subject))
        surveys[column.subject] = survey_of(column.subject, names, input);
      groups.back().push_back(std::move(column));
    }
  }

  Stage stage{.output = input,
              .footprint = Footprint::around(surveys.contains(Subject::laplacian) ? 1 : 0),
              .cpu = {.one_thread = true},
              .is_identity = true};
  for (const auto& group : groups)
    stage.measurements.push_back(measurement_of(group, surveys.at(group[0].subject)));
  for (const auto& [subject, survey] : surveys)
    std::ranges::copy(survey.steps, std::back_inserter(stage.steps));
  stage.opencv = [surveys, subjects](cv::InputArray src, cv::OutputArray, Workspace& workspace) {
    std::map<Subject, Tally> tallies;
    for (const auto& [subject, survey] : surveys) tallies[subject] = survey.opencv(src, workspace);
    for (const Subject subject : subjects) workspace.tallies.push_back(tallies[subject]);
  };
  return stage;
}

/// Labels are measured as floats, in which they are their IDs in any units.
Stage measure_any_stage(const Args& args, const Shape& input) {
  if (input.depth != Depth::i32) return measure_stage(args, input);
  Args of_ids = args;
  of_ids.white = 1;
  const Stage as_floats = depth_stage(input, Depth::f32);
  Stage stage = then(as_floats, measure_stage(of_ids, as_floats.output));
  stage.output = input;
  stage.is_identity = true;
  return stage;
}

}  // namespace

Filter measure_filter() {
  return {.name = "measure",
          .help = "Leaves the image as it is, and adds columns of numbers to the table.",
          .params = {list_param()},
          .examples = {"measure", "measure:min/max/sharpness/nonzero/phash"},
          .bind = measure_any_stage,
          .role = Filter::Role::measure,
          .takes_labels = true};
}

}  // namespace cvocl
