#include "cli/options/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "cli/job/duplicates.hpp"
#include "cli/options/option_values.hpp"
#include "core/error.hpp"
#include "core/param.hpp"
#include "filters/user/macros.hpp"
#include "graph/chain.hpp"

namespace cvocl::cli {
namespace {

using enum Command;

template <class Field>
Field& field_of(Options& options, Field Options::*field) {
  return options.*field;
}

template <class Field>
Field& field_of(Options& options, Field VideoSettings::*field) {
  return options.video.*field;
}

template <class Owner>
OptionSpec flag(std::string name, bool Owner::*field, std::string help) {
  return {std::move(name), "", "", std::move(help),
          [field](Options& options, const std::string&) { field_of(options, field) = true; }};
}

/// `parse(name, text)` gives the field's value.
template <class Field, class Owner, class Parse>
OptionSpec value(const std::string& name, std::string value_name, Field Owner::*field, Parse parse,
                 std::string help) {
  return {name, "", std::move(value_name), std::move(help),
          [=](Options& options, const std::string& given) { field_of(options, field) = parse(name, given); }};
}

OptionSpec with_letter(std::string letter, OptionSpec option) {
  option.letter = std::move(letter);
  return option;
}

std::string as_text(const std::string&, const std::string& text) {
  return text;
}

auto integer_in(int min, int max) {
  return
      [=](const std::string& name, const std::string& text) { return parse_integer(name, text, min, max); };
}

auto amount_by(int step) {
  return [=](const std::string& name, const std::string& text) { return parse_amount(name, text, step); };
}

std::optional<RanOn> as_codec_place(const std::string& name, const std::string& text) {
  if (text == "gpu") throw UsageError(name + " takes auto|cpu|device; for the GPU, write device");
  Param::choice(name, {"auto", "cpu", "device"}, "").check(text);
  if (text == "auto") return std::nullopt;
  return text == "cpu" ? RanOn::cpu : RanOn::device;
}

std::optional<Backend> as_backend(const std::string& name, const std::string& text) {
  // The nearest spelling would be "cpu", the opposite of what was meant.
  if (text == "gpu") throw UsageError(name + " takes auto|cpu|umat|tuned; for the GPU, write --device gpu");
  Param::choice(name, {"auto", "cpu", "umat", "tuned"}, "").check(text);
  if (text == "auto") return std::nullopt;
  if (text == "cpu") return Backend::cpu;
  return text == "umat" ? Backend::umat : Backend::tuned;
}

/// An expression keeps its commas and colons by having them escaped.
std::string as_expr_stage(const std::string&, const std::string& text) {
  return "expr:" + escape_for_chain(text);
}

std::vector<cv::Size> as_sizes(const std::string& name, const std::string& text) {
  std::vector<cv::Size> sizes;
  for (const std::string& size : split(text, ',')) {
    // A benchmark holds about a dozen copies of its image.
    if (sizes.emplace_back(parse_size(name, size)).area() > 16384 * 16384) {
      throw UsageError(fmt::format("{} cannot hold {}; the limit is the area of 16384x16384", name, size));
    }
  }
  return sizes;
}

std::vector<std::string> as_list(const std::string&, const std::string& text) {
  return split(text, ',');
}

bool as_raw_units(const std::string& name, const std::string& text) {
  Param::choice(name, {"levels", "raw"}, "").check(text);
  return text == "raw";
}

std::string as_clock(const std::string& name, const std::string& text) {
  Param::choice(name, {"host", "events"}, "").check(text);
  return text;
}

int as_matrix_side(const std::string& name, const std::string& text) {
  const int side = parse_integer(name, text, 128, 16384);
  if (side % 128 != 0)
    throw UsageError(fmt::format("{} cannot be {}; it takes a multiple of 128", name, side));
  return side;
}

std::vector<OptionGroup> make_option_table() {
  using O = Options;
  using V = VideoSettings;
  const OptionSpec device = value("--device", "N|NAME|gpu|all", &O::device, as_text,
                                  "A device from `cvocl devices`; also CVOCL_DEVICE");
  const OptionSpec output =
      with_letter("-o", value("--output", "OUT", &O::output, as_text,
                              "A file, a folder, a template with {name}, cam:N, or - for stdout"));
  const OptionSpec format =
      value("--format", "EXT", &O::format, as_text, "The output's format, such as png or webp");
  const OptionSpec encode = value("--encode", "KEY[=VALUE]:...", &O::encode, as_text,
                                  "The format's own settings; see `cvocl help jpg`");
  const OptionSpec report = value("--report", "FILE.html", &O::report, as_text, "Write a page with charts");
  return {
      {"Output",
       {run},
       {output, flag("--discard", &O::discard, "Write nothing"), format,
        value("--quality", "N", &O::quality, integer_in(0, 100), "For lossy formats (default 90)"), encode,
        flag("--strip", &O::strip, "Leave out metadata"),
        value("--keep", "LIST", &O::keep, as_list,
              "Only this metadata: icc, exif, gps, xmp, iptc, copyright, audio"),
        value("--drop", "LIST", &O::drop, as_list, "All metadata but this, as in gps"),
        value("--background", "COLOUR", &O::background, parse_background,
              "Behind transparency, for formats without it (default white)")}},
      {"Numbers",
       {run, explain},
       {value("--table", "FILE", &O::table, as_text,
              "A row for each image, frame or object: .csv, .jsonl, or -"),
        value("--duplicates", "BITS", &O::duplicate_bits, integer_in(0, Duplicates::kMostBits),
              "Mark inputs whose phash is within BITS of an earlier one's; try 4"),
        value("--units", "levels|raw", &O::raw_units, as_raw_units,
              "Intensities from 0 to 255 (default), or on the file's own scale")}},
      {"Chance",
       {run, explain},
       {value("--seed", "N", &O::seed, integer_in(0, INT_MAX),
              "Seed random values with N and each file's name (default 0)"),
        value("--copies", "N", &O::copies, integer_in(1, 256),
              "Make N random variants of each input, numbered by {copy}")}},
      {"Input",
       {run, explain},
       {value("--expr", "TEXT", &O::chain, as_expr_stage,
              "An OpenCL expression over the pixel p, as the chain"),
        flag("--join", &O::join, "Make all inputs the pages or frames of one output"),
        flag("--fast-shrink", &O::fast_shrink,
             "Shrink JPEGs while decoding, if the chain starts with resize"),
        value("--pages", "A..B", &O::pages, parse_pages, "Only these pages, from 0; also A.. or A"),
        value("--level", "N", &O::level, integer_in(0, 64), "A pyramid's level, from 0 for the largest"),
        flag("--labels", &O::labels, "Read integers and palette indices as IDs"),
        value("--max-pixels", "N", &O::max_pixels, amount_by(1000), "Refuse larger images (default 1000M)")}},
      {"Your own kernels",
       {run, help, explain, check, bench, tune, doctor},
       // It becomes part of the chains, once all are known.
       {{"--define", "-D", "NAME[=VALUE]", "A macro for the chain's kernels; repeat it for more",
         [](Options&, const std::string& macros) { user::macro_lines(macros); }}}},
      {"Where it runs",
       {run, explain},
       {value("--backend", "auto|cpu|umat|tuned", &O::backend, as_backend,
              "The fastest (default), OpenCV, OpenCV's OpenCL, or cvocl's kernels"),
        flag("--no-opencl", &O::no_opencl, "--backend cpu, and load no driver"), device,
        value("--codec-on", "auto|cpu|device", &O::codec_on, as_codec_place,
              "Where JPEG is decoded and encoded"),
        flag("--strict", &O::strict, "Fail if work meant for the device would run on the CPU"),
        flag("--no-fuse", &O::no_fuse, "Give each step launches of its own"),
        value("--max-device-memory", "SIZE", &O::max_device_memory, amount_by(1024),
              "Cut images into strips to stay under SIZE, such as 64M")}},
      {"Comparing",
       {run},
       {flag("--compare", &O::compare, "Time cpu, umat and tuned, and compare their pixels and numbers"),
        value("--runs", "N", &O::runs, integer_in(1, 1'000'000), "Time N runs (default: until stable)"),
        value("--diff", "FILE", &O::diff, as_text, "Draw where the pixels differ"),
        value("--against", "CHAIN", &O::against, as_text, "Compare with this built-in chain on the CPU"),
        report}},
      {"Folders",
       {run},
       {with_letter("-j",
                    value("--jobs", "N", &O::jobs, integer_in(1, 1024), "Files at once (default: cores)")),
        flag("--skip-existing", &O::skip_existing, "Leave outputs that exist alone"),
        flag("--dry-run", &O::dry_run, "Show what would be written"),
        value("--files-from", "FILE", &O::files_from, as_text,
              "Take inputs from a list, one a line; - is stdin"),
        value("--shard", "I/N", &O::shard, parse_shard, "Do the I-th of N parts, counting from 1")}},
      {"Video and camera",
       {run},
       {flag("--show", &O::show, "Open a window"),
        flag("--watch", &O::watch, "Reload .cl files when they are saved"),
        value("--frames", "N", &V::frames, integer_in(1, 2'000'000'000), "Stop after N frames"),
        value("--duration", "TIME", &V::duration, parse_seconds, "Stop after TIME, such as 10 or 2m"),
        value("--start", "TIME", &V::start, parse_moment, "Begin a clip at TIME, such as 90 or 1:30"),
        value("--end", "TIME", &V::end, parse_moment, "End it before TIME"),
        flag("--loop", &V::loop, "Play a clip, and the chain's videos, again and again"),
        flag("--realtime", &V::realtime, "Pace a file like a camera"),
        value("--size", "WxH", &V::size, parse_size, "The camera's frame size"),
        value("--fps", "N", &V::fps, parse_rate, "Frames a second, such as 12 or 30000/1001, of any source"),
        value("--codec", "NAME", &V::codec, as_text, "The video encoder")}},
      {"Network",
       {run, explain},
       {value("--timeout", "TIME", &O::timeout, parse_seconds, "How long a URL may be silent (default 10s)"),
        value("--reconnect", "TIME", &O::reconnect, parse_moment,
              "How long to seek a lost stream, such as 24h or 0 (default: --timeout)")}},
      {"Explaining",
       {explain},
       {flag("--source", &O::source, "Print each pass's OpenCL program"), output, format, encode}},
      {"Device", {devices, doctor, bench, tune, check}, {device}},
      {"Checking",
       {doctor},
       {flag("--no-check", &O::no_check, "Examine the set-up only, and run no filter"),
        value("--timeout", "TIME", &O::timeout, parse_seconds,
              "When to call a silent driver hung (default 120s)")}},
      {"Measuring",
       {bench},
       {value("--only", "LIST", &O::only, as_list,
              "Some of transfers,matmul,filters, or rows such as median"),
        value("--sizes", "LIST", &O::sizes, as_sizes, "Image sizes, such as 512x512,1080p,4k,8k"),
        value("--matrix", "N", &O::matrix_side, as_matrix_side,
              "The side of the matrices (default 4096; 1024 on a CPU)"),
        value("--clock", "host|events", &O::clock, as_clock,
              "For filters (default: host, unless launches are slow)"),
        flag("--no-fuse", &O::no_fuse, "Give each step launches of its own"),
        value("--cuda", "MODULE", &O::cuda_module, as_text,
              "Add NPP and cuBLAS; scripts/benchmark builds it"),
        value("--baseline", "OLD.json", &O::baseline, as_text, "Flag changes since an earlier --json"),
        flag("--csv", &O::csv, "One row for each measurement"), report}},
      {"Tuning",
       {tune},
       {value("--budget", "TIME", &O::budget, parse_seconds,
              "How long to search on each device (default 60s)"),
        value("--size", "WxH", &O::tuning_size, parse_size, "The image size to tune for"),
        value("--only", "LIST", &O::only, as_list, "Rows of the standard table, such as median"),
        flag("--reset", &O::reset, "Forget the device's stored shapes")}},
      {"Results",
       {run, devices, doctor, list, help, explain, bench, tune, check},
       {flag("--json", &O::json, "One JSON document on stdout")}},
      {"Messages",
       {run, devices, doctor, list, help, explain, bench, tune, new_kernel, check, completion},
       {with_letter("-v", flag("--verbose", &O::verbose, "Say more")),
        with_letter("-q", flag("--quiet", &O::quiet, "Only warnings and errors"))}},
  };
}

bool applies(const OptionGroup& group, Command command) {
  return std::ranges::find(group.commands, command) != group.commands.end();
}

std::string overview() {
  std::string text = R"(
  CHAIN  FILTER[:VALUE][:KEY=VALUE],...    a filter is one of `cvocl list`, or FILE.cl
  INPUT  an image, a video, a folder, -, a URL, cam:N or test:WxH[:gray]

Examples:
  cvocl sobel photo.jpg --compare
  cvocl gray,blur:2,canny:low=50:high=150 in.jpg -o edges.png
  cvocl resize:fit=512x512,sharpen photos/ -o thumbs/ --format webp
  cvocl blur:4,as:wide,from:in,subtract:@wide in.jpg -o detail.png
  cvocl measure:mean/sharpness photos/ --table numbers.csv

Commands, each with its own --help:
)";
  for (const CommandSpec& spec : command_table()) {
    if (spec.command != run) text += fmt::format("  {:<31} {}\n", spec.name + " " + spec.operands, spec.help);
  }
  return text + fmt::format("  {:<31} {}\n", "--version", "Print the version");
}

}  // namespace

const std::vector<CommandSpec>& command_table() {
  static const std::vector<CommandSpec> kTable{
      {run, "", "CHAIN INPUT...", "Runs filters and your own OpenCL kernels on images, video and cameras",
       true, 1, std::nullopt},
      {list, "list", "", "List the filters"},
      {help, "help", "[FILTER|FORMAT]", "Show a filter's parameters, or a format's settings", true, 0, 1},
      {explain, "explain", "CHAIN [INPUT]", "Show a chain's graph, launches and where it would run", true, 1,
       std::nullopt},
      {devices, "devices", "", "List the OpenCL platforms and devices"},
      {doctor, "doctor", "[CHAIN...]", "Explain the OpenCL set-up, and check every filter on every device",
       false, 0, std::nullopt},
      {bench, "bench", "[CHAIN...] [IMAGE]", "Measure transfers, a matrix product and filters", false, 0,
       std::nullopt},
      {tune, "tune", "[CHAIN...] [IMAGE]", "Find the fastest work-group shapes for a device", false, 0,
       std::nullopt},
      {new_kernel, "new", "FILE.cl", "Write a starter kernel", false, 1, 1},
      {check, "check", "FILE.cl", "Build and run a kernel on every device", true, 1, 1},
      {completion, "completion", "bash|zsh|fish", "Print a shell's completion script", false, 1,
       std::nullopt},
  };
  return kTable;
}

const CommandSpec& spec_of(Command command) {
  return *std::ranges::find(command_table(), command, &CommandSpec::command);
}

const std::vector<OptionGroup>& option_table() {
  static const std::vector<OptionGroup> kTable = make_option_table();
  return kTable;
}

const OptionSpec* find_option(Command command, std::string_view name) {
  for (const OptionGroup& group : option_table()) {
    const auto found = std::ranges::find(group.options, name, &OptionSpec::name);
    if (found != group.options.end() && applies(group, command)) return &*found;
  }
  return nullptr;
}

std::string usage_text(Command command) {
  const CommandSpec& spec = spec_of(command);
  std::string text = spec.help + ".\n\nUsage: cvocl";
  for (const std::string& word : {spec.name, spec.operands}) text += word.empty() ? "" : " " + word;
  text += " [OPTIONS]\n";
  if (command == run) text += overview();
  for (const OptionGroup& group : option_table()) {
    if (!applies(group, command)) continue;
    text += "\n" + group.title + ":\n";
    for (const OptionSpec& option : group.options) {
      const std::string letter = option.letter.empty() ? "" : option.letter + ", ";
      text += fmt::format("  {:<31} {}\n", letter + option.name + " " + option.value_name, option.help);
    }
  }
  return text;
}

}  // namespace cvocl::cli
