#include "fuzz/targets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <opencv2/core.hpp>
#include <regex>

#include "codecs/jpeg/scan.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "filters/common/cube_file.hpp"
#include "filters/common/matrix_text.hpp"
#include "filters/user/user_filter.hpp"
#include "graph/recipe.hpp"
#include "plan/codegen.hpp"
#include "plan/layout.hpp"
#include "runtime/graph_executor.hpp"
#include "runtime/history.hpp"
#include "support/scratch.hpp"
#include "tools/tuning/tuning_store.hpp"

namespace cvocl::fuzz {
namespace {

namespace fs = std::filesystem;
using enum Verdict;

void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(std::string("broken invariant: ") + invariant);
}

/// The files that inputs may name, one level down so that ".." is ours too.
class Folder {
 public:
  Folder() {
    write("a.cube", "LUT_1D_SIZE 2\n0 0 0\n1 0.5 0.25\n");
    write("a.h", "#pragma once\n#include \"a.h\"\ntypedef float real;\n// @radius 1\n");
    write("a.cl",
          "// @param n 2 0..4\nfloat4 color(float4 p, int n, float3 v, bool b, Image i) { return p; }");
    write("b.cl",
          "kernel void j(write_only image2d_t d, uint i, image2d_t s) {}\n"
          "kernel void k(write_only image2d_t d, uint i, image2d_t s, ulong n) {}");
    cv::setNumThreads(0);
  }

  [[nodiscard]] fs::path path() const { return scratch_ / "inside"; }
  void write(const std::string& name, std::string_view text) const { scratch_.write("inside/" + name, text); }

 private:
  test::Scratch scratch_;
};

const Folder& folder() {
  static const Folder kFolder;
  return kFolder;
}

class InFolder {
 public:
  InFolder() { fs::current_path(folder().path()); }
  ~InFolder() {
    std::error_code ignored;
    fs::current_path(previous_, ignored);
  }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;

 private:
  fs::path previous_ = fs::current_path();
};

/// Whether a path could climb, or an #include begin at the root.
bool may_include_from_outside(std::string_view text) {
  return std::ranges::any_of(std::array{"../", "..\\", "\"/", "\"\\", "</", "<\\"},
                             [&](const char* mark) { return text.find(mark) != std::string_view::npos; });
}

bool may_name_outside(std::string_view chain) {
  for (std::size_t at = 0; (at = chain.find('/', at)) != std::string_view::npos; ++at) {
    const std::string_view before = trimmed(chain.substr(0, at));
    if (before.empty() || std::string_view(",:=\\}").find(before.back()) != std::string_view::npos)
      return true;
    // A key may hold the other dot of "..".
    if (before.back() == '.' && before.find('{') != std::string_view::npos) return true;
  }
  return may_include_from_outside(chain);
}

/// The result of `work`, or none if it refuses with a message that holds `place`.
template <class Work>
auto unless_refused(std::string_view place, const Work& work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const UsageError& error) {
    require(std::string_view(error.what()).find(place) != std::string_view::npos,
            "a refusal names its place");
    return std::nullopt;
  }
}

/// Varies with the input, so that the fuzzer chooses it too.
Shape shape_for(const std::string& input) {
  const std::size_t n = input.size();
  const std::array<cv::Size, 5> sizes{{{61, 17}, {1, 1}, {2, 33}, {9, 1}, {640, 481}}};
  return Shape{0, 0, int(n % 4) + 1, Depth(n % 3), ChannelOrder(n % 7 % 2)}.with_size(sizes.at(n % 5));
}

void check_plan(const Graph& graph, const Target& target, const Tuning& tuning = {}) {
  const Plan plan = make_plan(graph, target, {.tuning = tuning});
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    require(plan.images.at(plan.outputs.at(i)) == graph.shapes.at(graph.outputs[i].value),
            "the plan ends in the graph's shapes");
  }
  for (const Pass& pass : plan.passes) {
    const Tiling& tiling = pass.tiling;
    require(std::size_t(tiling.group_x) * tiling.group_y <= target.max_group_size, "a group fits the device");
    require(tile_layout(pass).bytes <= target.local_memory, "a tile fits the device");
    require(
        !pass.grid.empty() && pass.grid.width % tiling.group_x == 0 && pass.grid.height % tiling.group_y == 0,
        "the grid is whole groups");
    require(!generate_source(plan, pass).empty(), "a pass has a program");
  }
}

/// Under a limit that is too small for the whole.
void check_sections(const Graph& graph, const Target& target) {
  const MemoryLimits limits{.total = device_memory_need(Backend::tuned, graph, target, {}).total / 2};
  std::vector<Section> sections;
  try {
    sections = plan_sections(graph, Backend::tuned, target, {}, limits);
  } catch (const DeviceError&) {
    return require(!graph.runs_on_cpu(), "what fits no device moves to the CPU");
  }
  int next = 0;
  for (const Section& section : sections) {
    require(section.first_node == next, "the sections take the nodes in order");
    next += section.node_count;
    if (section.cut != Section::Cut::strips) continue;
    require(device_memory_need(Backend::tuned, strip_graph(graph, section), target, {}).total <= limits.total,
            "a strip fits the limit");
  }
  require(next == std::ssize(graph.nodes), "the sections take every node");
}

/// Three frames and what follows them. `graphs` are by phase. OpenCV asserts on arguments that the filters
/// should have refused.
void run_if_small(const std::vector<SharedGraph>& graphs, const std::vector<Port>& pictures) {
  const auto is_large = [](const Shape& shape) { return shape.size().area() > 2000; };
  if (!std::ranges::all_of(graphs, &Graph::runs_on_cpu) || std::ranges::any_of(graphs[0]->shapes, is_large))
    return;
  const Shape& shape = graphs[0]->input();
  History history;
  int number = 0;
  for (const Phase phase :
       {Phase::first_frame, Phase::later_frames, Phase::later_frames, Phase::after_last}) {
    const bool is_projected = phase == Phase::after_last;
    if (is_projected && graphs[0]->wiring->projections.empty()) break;
    const SharedGraph& graph = graphs.at(static_cast<std::size_t>(phase));
    Ports ports =
        ports_for(*graph, {cv::Mat(shape.size(), shape.cv_type(), cv::Scalar(++number, 0, 1, 1))}, pictures);
    history.lend(*graph, ports);
    // The last frame runs in strips.
    const MemoryLimits limits = number == 3 ? MemoryLimits{.large_image = shape.bytes() / 2} : MemoryLimits();
    GraphExecutor(graph, Backend::cpu, nullptr, {}, limits).run(ports);
    for (std::size_t i = 0; i < graph->outputs.size(); ++i) {
      const Shape& promised = graph->shapes[graph->outputs[i].value];
      require(Shape::of(ports.outputs[i].host, promised.order) == promised,
              "an output has the shape that it was promised");
    }
    const Readings readings(*graph, ports.tallies);
    require(std::ssize(readings.rows()) >=
                std::ranges::count(graph->wiring->rows, is_projected, &Wiring::Row::is_projected),
            "each row of the table is there, kept or not");
    history.remember(*graph, ports, readings);
  }
}

Verdict bind_and_plan(const ParsedChain& chain, const std::string& input) {
  const Shape shape = shape_for(input);
  std::vector<Port> pictures;
  const auto graphs = unless_refused("step ", [&] {
    const Recipe recipe(chain, {.numbers = input.size() % 2 == 0, .raw_units = input.size() % 13 < 3});
    pictures.assign(recipe.wiring().pictures.size(), {cv::Mat(shape.size(), CV_8UC3, cv::Scalar::all(0))});
    std::vector<SharedGraph> all;
    for (const Phase phase : {Phase::first_frame, Phase::later_frames, Phase::after_last})
      all.push_back(recipe.graph(shape, shapes_of(pictures, shape.order), phase));
    return all;
  });
  if (!graphs) return refused;
  const Target target{.cpu = input.size() % 11 < 4};
  for (const SharedGraph& graph : *graphs) {
    check_plan(*graph, target);
    check_sections(*graph, target);
  }
  run_if_small(*graphs, pictures);
  return accepted;
}

Verdict chain_target(const std::string& input) {
  if (may_name_outside(input)) return skipped;
  const auto chain = unless_refused("step", [&] { return parse_chain(input); });
  if (!chain) return refused;
  for (const std::string& file : files_of(*chain))
    require(!file.starts_with('/'), "files stay in the folder");
  const auto same = [](const Link& a, const Link& b) {
    return a.filter.name == b.filter.name && a.args.given == b.args.given && a.keys == b.keys;
  };
  require(std::ranges::equal(*chain, parse_chain(to_string(*chain), {.allow_missing = true}), same),
          "a printed chain parses back to itself");
  return bind_and_plan(*chain, input);
}

/// `text` with `value` for each field that `names` matches, in one pass.
std::string filled_at_once(const std::string& text, const std::regex& names, const std::string& value) {
  std::string result;
  auto rest = text.begin();
  for (std::sregex_iterator field(text.begin(), text.end(), names); field != std::sregex_iterator();
       ++field) {
    const std::size_t width = (*field)[1].matched ? std::stoul((*field)[1]) : 0;
    result += field->prefix().str() + std::string(width - std::min(width, value.size()), '0') + value;
    rest = field->suffix().first;
  }
  return result.append(rest, text.end());
}

/// The first line is a template, and the rest is what its fields hold.
Verdict template_target(const std::string& input) {
  static const std::regex kKey(R"(\{k(?::(\d{1,3}))?\})");
  static const std::regex kAny(R"(\{(?:k|name|ext|page|frame|width|height|shard|x|y)(?::(\d{1,3}))?\})");
  const std::string text = input.substr(0, input.find('\n'));
  const std::string value = input.substr(std::min(text.size() + 1, input.size()));
  require(Template(text).text() == text, "a template reads as it was written");
  require(fill_fields(text, {{"k", value}}) == filled_at_once(text, kKey, value),
          "a key fills only its own fields");

  Template name(text, {{"k", value}});
  Fields later{{"k", "again"}, {"other", "again"}};
  for (const char* field : {"name", "ext", "page", "frame", "width", "height", "shard", "x", "y"}) {
    name = name.filled({{field, value}});
    require(!name.has(field), "a field that is filled is closed");
    later.emplace_back(field, "again");
  }
  require(!name.has_fields() && name.had_fields() == std::regex_search(text, kAny),
          "other braces are no fields");
  require((name + Template::letters(value)).filled(later).text() == filled_at_once(text, kAny, value) + value,
          "what a field holds is never expanded, and other braces stay letters");
  require(name.has_extension() == Template(text, {{"k", value}}).has_extension(),
          "a file's field gives no extension");
  return accepted;
}

std::string as_saved_on_windows(std::string_view text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char letter : text) saved.append(letter == '\n' ? "\r" : "") += letter;
  return saved;
}

std::string description_of(const Filter& filter) {
  std::string text = filter.help;
  for (const Param& param : filter.params)
    text += fmt::format("\n{} {} {} {}", param.name, param.range(), param.fallback.value_or(""), param.help);
  return text;
}

/// A stage of this filter with a value for each parameter that needs one.
std::string stage_with_values(const Filter& filter) {
  std::string stage = filter.name;
  for (const Param& param : filter.params) {
    require(param.min <= param.max, "a range holds a value");
    if (param.fallback) param.check(*param.fallback);
    if (!param.required()) continue;
    const std::string value = param.choices.empty() ? fmt::format("{}", std::clamp(1.0, param.min, param.max))
                                                    : param.choices.back();
    stage += fmt::format(":{}={}", escape_for_chain(param.name), escape_for_chain(value));
  }
  return stage;
}

Verdict kernel_target(const std::string& input) {
  if (may_include_from_outside(input)) return skipped;
  const auto read = [](const std::string& text) {
    folder().write("input.cl", text);
    return kernel_file_filter("input.cl");
  };
  // The place may also lie in an included file.
  const auto filter = unless_refused("", [&] { return read(input); });
  if (!filter) return refused;
  if (input.find('\r') == std::string::npos && !input.starts_with("\xEF\xBB\xBF")) {
    require(description_of(read(as_saved_on_windows(input))) == description_of(*filter),
            "a file reads the same however it was saved");
  }
  // Of several kernels, the one that this picks is read only now.
  const auto chain =
      unless_refused("step 1 (input.cl)", [&] { return parse_chain(stage_with_values(*filter)); });
  return chain ? bind_and_plan(*chain, input) : refused;
}

std::string text_of(const ColourTable& table) {
  std::string text =
      fmt::format("LUT_{}D_SIZE {}\nDOMAIN_MIN {}\nDOMAIN_MAX {}\n", table.is_cube ? 3 : 1, table.size,
                  fmt::join(table.domain_min.val, " "), fmt::join(table.domain_max.val, " "));
  for (const cv::Vec3f& entry : table.entries) text += fmt::format("{}\n", fmt::join(entry.val, " "));
  return text;
}

Verdict cube_target(const std::string& input) {
  const auto read = [](const std::string& text) {
    folder().write("input.cube", text);
    return read_cube_file("input.cube");
  };
  const auto table = unless_refused("input.cube", [&] { return read(input); });
  if (!table) return refused;
  const int size = table->size;
  require(size >= 2 && std::ssize(table->entries) == (table->is_cube ? size * size * size : size),
          "a table is full");
  require(table->look_up(table->domain_min) == table->entries.front(),
          "the domain starts at the first entry");
  for (const float level : {-1.F, 0.3F, 1e38F, NAN})
    require(cv::checkRange(table->look_up({level, 1 - level, 0.5F})), "colours are finite");
  require(text_of(read(as_saved_on_windows(text_of(*table)))) == text_of(*table),
          "a written table reads back");
  return bind_and_plan(parse_chain("lut:input.cube"), input);
}

Verdict matrix_target(const std::string& input) {
  const auto matrix = unless_refused("weight", [&] { return parse_matrix(input); });
  if (!matrix) return refused;
  require(matrix->rows == matrix->cols && matrix->rows % 2 == 1 &&
              int(matrix->total()) == std::ranges::count(input, '/') + 1,
          "every weight has its place in an odd square");
  require(cv::checkRange(*matrix), "weights are finite");
  const double sum = cv::sum(*matrix)[0];
  // Floats round, and the smallest become 0.
  const double slack = 1e-6 * cv::norm(*matrix, cv::NORM_L1) + 1e-40;
  require(std::abs(sum) <= slack || std::abs(sum - 1) <= slack, "weights sum to 0 or 1");
  return bind_and_plan(parse_chain("convolve:" + input), input);
}

Verdict tuning_target(const std::string& input) {
  const tools::TuningStore store({.name = "device", .driver_version = "1.0"}, "0.1.0", ".");
  folder().write(store.path(), input);
  const StoredTuning stored = store.load();
  if (!stored.warning.empty()) {
    require(stored.tuning.empty(), "a file that is ignored gives no tilings");
    return refused;
  }
  store.update({});
  require(store.load().warning.empty() && store.load().tuning == stored.tuning,
          "a rewritten file reads back");
  if (stored.tuning.empty()) return accepted;

  // Whatever tiling a file can hold, under the key of each of a chain's kernels.
  const std::array chains{"invert", "blur:1",  "blur:4,gray", "median:3",
                          "box:9",  "erode:9", "canny",       "equalize"};
  const Graph graph = bind_chain(parse_chain(chains.at(input.size() % 8)), shape_for(input));
  Tuning tuning;
  for (const Pass& pass : make_plan(graph, {}).passes)
    tuning[pass.tuning_key] = stored.tuning.begin()->second;
  check_plan(graph, {}, tuning);
  return accepted;
}

/// All that the host does with a file for the device's decoder.
Verdict jpeg_target(const std::string& input) {
  // With no spare capacity, so that the sanitizer sees a read past the end.
  const std::vector<unsigned char> file(input.begin(), input.end());
  const auto parsed = jpeg::parse_header(file);
  const auto* header = std::get_if<jpeg::Header>(&parsed);
  if (header == nullptr) return refused;
  require(header->blocks_per_mcu() <= 10, "an MCU fits the kernels' bit fields");
  require(header->blocks() <= 4 * header->scan.size(), "a small file cannot ask for much memory");
  std::vector<unsigned char> scan(header->scan.size() + jpeg::kScanPadding);
  const auto pieces = jpeg::unstuff(*header, scan.data());
  if (!pieces) return refused;
  require(pieces->back().first_byte <= header->scan.size(), "the pieces end within the scan");
  for (std::size_t i = 1; i < pieces->size(); ++i)
    require((*pieces)[i].first_byte - (*pieces)[i - 1].first_byte - 1 < jpeg::kPieceBytes,
            "no piece is empty or long");
  const std::vector<jpeg::PieceStates> all_wrong(pieces->size(), {.entry = ~0U});
  for (const std::uint32_t state : jpeg::true_entries(*header, all_wrong.data()))
    require(state % 256 < 32 && int(state >> 16) < header->blocks_per_mcu(),
            "a state is one that kernels take");
  return accepted;
}

}  // namespace

Verdict run(std::string_view target, const std::string& input) {
  static const std::map<std::string_view, Verdict (*)(const std::string&)> kTargets{
      {"chain", chain_target}, {"template", template_target}, {"kernel", kernel_target},
      {"cube", cube_target},   {"matrix", matrix_target},     {"tuning", tuning_target},
      {"jpeg", jpeg_target}};
  require(kTargets.contains(target), "the target is chain, template, kernel, cube, matrix, tuning or jpeg");
  const InFolder inside;
  return kTargets.at(target)(input);
}

}  // namespace cvocl::fuzz
