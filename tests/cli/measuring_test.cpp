// --compare, bench, tune, doctor and the commands that only describe, through the real program.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>
#include <sstream>

#include "graph/flow_steps.hpp"
#include "io/still.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/program.hpp"

namespace cvocl::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

/// Makes PoCL take logarithms for square roots.
const Launch kWrongDriver{.environment = {{"POCL_EXTRA_BUILD_FLAGS", "-D_cl_sqrt=_cl_log"},
                                          {"OCL_ICD_VENDORS", "libpocl.so.2"},
                                          {"CVOCL_DEVICE", ""}}};

json json_from(std::vector<std::string> arguments, const Launch& launch = {}, int status = 0) {
  arguments.emplace_back("--json");
  const Outcome outcome = run_cvocl(arguments, launch);
  EXPECT_EQ(outcome.status, status) << outcome;
  return json::parse(outcome.out);
}

Outcome expect_run(const std::vector<std::string>& arguments, int status, const std::string& words,
                   const Launch& launch = {}) {
  Outcome outcome = run_cvocl(arguments, launch);
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words));
  return outcome;
}

std::string fake(const char* name) {
  return std::filesystem::path(cvocl_path()).replace_filename("tests") /
         (std::string("libfake_") + name + ".so");
}

/// A folder of ICD files that the loader takes in place of the machine's.
struct Drivers {
  Drivers& add(const std::string& name, const std::string& library) {
    folder.write(name + ".icd", library + "\n");
    return *this;
  }

  [[nodiscard]] Launch launch(const std::string& fault = "") const {
    return {
        .environment = {{"OCL_ICD_VENDORS", folder.path()}, {"FAKE_DRIVER", fault}, {"CVOCL_DEVICE", ""}}};
  }

  Scratch folder;
};

constexpr const char* kPocl = "libpocl.so.2";

Launch two_devices() {
  Launch launch;
  launch.environment = {
      {"OCL_ICD_VENDORS", kPocl}, {"POCL_DEVICES", "pthread pthread"}, {"CVOCL_DEVICE", ""}};
  return launch;
}

TEST(Devices, ListsEachDeviceAndMarksTheDefault) {
  Launch launch = two_devices();
  launch.environment["CVOCL_DEVICE"] = "1";
  const json devices = json_from({"devices"}, launch)["platforms"][0]["devices"];
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[0]["default"], false);
  EXPECT_EQ(devices[1]["default"], true);
  EXPECT_EQ(devices[1]["type"], "cpu");
  EXPECT_THAT(expect_run({"devices"}, 0, "*  1  ", launch).out, Not(HasSubstr("cl_khr_icd")));
  expect_run({"devices", "-v"}, 0, "cl_khr_icd", launch);
}

TEST(Devices, WithNoPlatformOnlyOpenClFails) {
  const Drivers none;
  EXPECT_EQ(json_from({"devices"}, none.launch())["platforms"], json::array());
  expect_run({"sobel", "test:32x32", "--compare"}, 3, "no OpenCL platform", none.launch());
  expect_run({"bench"}, 3, "no OpenCL platform", none.launch());
  expect_run({"explain", "sobel"}, 0, "for a typical GPU", none.launch());
}

TEST(Devices, ADriverThatPrintsLeavesJsonValid) {
  Drivers drivers;
  drivers.add("pocl", kPocl).add("fake", fake("driver"));
  const Outcome outcome = run_cvocl({"devices", "--json"}, drivers.launch());
  EXPECT_TRUE(json::accept(outcome.out)) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("chatter"));
}

TEST(Devices, ASmallJobLoadsNoDriver) {
  Drivers drivers;
  drivers.add("fake", fake("driver"));
  expect_run({"sobel", "test:64x64", "--discard", "-v"}, 0, "backend cpu: filtering should take",
             drivers.launch("crash"));
  expect_run({"sobel", "test:64x64", "--discard", "--no-opencl"}, 0, "cpu", drivers.launch("crash"));
}

TEST(Describe, ListAndHelpCoverTheRegistry) {
  const json filters = json_from({"list"})["filters"];
  ASSERT_EQ(filters.size(), builtin_steps().size());
  const std::string list = run_cvocl({"list"}).out;
  for (const Filter& filter : builtin_steps()) EXPECT_THAT(list, HasSubstr("  " + filter.name + " "));
  expect_run({"help", "median"}, 0, "odd, 3..");
  expect_run({"help", "lut"}, 0, "required");
  expect_run({"help", "bench"}, 0, "--baseline");
  expect_run({"help", "sobl"}, 2, "Did you mean \"sobel\"?");
}

TEST(Describe, ExplainShowsFusionSourceAndStrips) {
  const json fused = json_from({"explain", "gray,sobel,threshold", "samples/coffee.png", "--source"});
  ASSERT_EQ(fused["passes"].size(), 1);
  EXPECT_EQ(fused["output"]["channels"], 1);
  EXPECT_THAT(fused["passes"][0]["source"].get<std::string>(), HasSubstr("KERNEL pass"));
  EXPECT_EQ(json_from({"explain", "gray,sobel,threshold", "--no-fuse"})["passes"].size(), 3);
  expect_run({"explain", "blur", "test:2000x2000", "--max-device-memory", "1M"}, 0, "in strips of");
  expect_run({"explain", "blur:5", "test:64x8"}, 0, "1/1 of the image");
  expect_run({"explain", "blur", "missing.png"}, 1, "missing.png");
}

TEST(Describe, ExplainShowsBranchesOutputsAndWhatEachShares) {
  const json result =
      json_from({"explain", "blur:2,as:soft,each:w=8/16,subtract:@in,resize:{w}x{w},keep:mean_r:min=3",
                 "samples/coffee.png", "-o", "{name}-{w}", "--format", "webp"});
  const json& graph = result["graph"];
  EXPECT_EQ(graph["nodes"][1]["reads"], json({"@soft", "@in"}));
  EXPECT_EQ(graph["nodes"][1]["shared_by"], 2);
  EXPECT_EQ(graph["nodes"][2]["keys"], json({{"w", "8"}}));
  EXPECT_EQ(graph["outputs"][1]["file"], "coffee-16.webp");
  EXPECT_EQ(graph["outputs"][1]["image"]["width"], 16);
  EXPECT_EQ(graph["outputs"][1]["conditions"], json({"3 <= mean_r"}));
  EXPECT_EQ(graph["columns"].size(), 6);
  EXPECT_EQ(result["passes"][0]["reads"], json({"@in"}));
  EXPECT_THAT(run_cvocl({"explain", "gray,sobel"}).out, Not(HasSubstr("@in")));
}

TEST(Describe, ExplainShowsWhatIsCarriedAndWhatFollowsProject) {
  const json result =
      json_from({"explain", "mix:@prev.trail:0.9,as:trail,mask:masks/{name}.png,project,invert"});
  EXPECT_EQ(result["graph"]["carried"][0]["name"], "@prev.trail");
  EXPECT_EQ(result["passes"].back()["steps"], "invert");
  EXPECT_EQ(result["passes"].back()["projected"], true);
  EXPECT_THAT(result["notes"].dump(), HasSubstr("stands in for masks/{name}.png"));
}

TEST(Describe, CompletionKnowsFiltersParametersAndOptions) {
  const auto offered = [](std::vector<std::string> words) {
    words.insert(words.begin(), {"completion", "words", "--"});
    std::istringstream lines(run_cvocl(words).out);
    std::string without_help;
    for (std::string line; std::getline(lines, line);) without_help += line.substr(0, line.find('\t')) + " ";
    return without_help;
  };
  EXPECT_EQ(offered({"gray,sob"}), "gray,sobel :chain ");
  EXPECT_EQ(offered({"doct"}), "doctor ");
  EXPECT_EQ(offered({"canny:low=3:h"}), "canny:low=3:high= :chain ");
  EXPECT_EQ(offered({"canny:3:lo"}), "");
  EXPECT_EQ(offered({"flip:ch"}), "flip:chance= :chain ");
  EXPECT_EQ(offered({"as:ch"}), "");
  EXPECT_EQ(offered({"--device", "0", "erode:shape=e"}), "erode:shape=ellipse :chain ");
  EXPECT_EQ(offered({"missing.cl:"}), "");
  EXPECT_EQ(offered({"as:a,add:@"}), "as:a,add:@in as:a,add:@prev as:a,add:@a :chain ");
  EXPECT_EQ(offered({"as:a,add:@prev."}), "as:a,add:@prev.a :chain ");
  EXPECT_EQ(offered({"as:wide,nonsense,from:w"}), "as:wide,nonsense,from:wide :chain ");
  EXPECT_EQ(offered({"measure:min/m"}), "measure:min/mean measure:min/max :chain ");
  EXPECT_EQ(offered({"keep:sh"}), "keep:sharpness: :chain ");
  EXPECT_EQ(offered({"measure,keep:std_g"}), "measure,keep:std_g: :chain ");
  EXPECT_EQ(offered({"measure", "--units", "r"}), "raw ");
  EXPECT_EQ(offered({"measure", "--table", ""}), ":files ");
  EXPECT_EQ(offered({"bench", "--base"}), "--baseline ");
  EXPECT_EQ(offered({"sobel", "--backend", "t"}), "tuned ");
  EXPECT_EQ(offered({"sobel", "--device", "0"}), "0 ");
  EXPECT_EQ(offered({"sobel", "so"}), ":files ");
  EXPECT_EQ(offered({"sobel", "--", "--so"}), ":files ");
}

TEST(Compare, JsonHasTheContractsKeys) {
  const json result = json_from({"sobel", "samples/coffee.png", "--compare", "--runs", "5"});
  EXPECT_EQ(result["input"]["width"], 600);
  EXPECT_GE(result["backends"]["cpu"]["threads"], 1);
  for (const char* name : {"umat", "tuned"}) {
    const json& row = result["backends"][name];
    for (const char* key :
         {"device_ms", "upload_ms", "download_ms", "first_run_ms", "speedup_with_transfers"}) {
      EXPECT_GT(row.at(key).get<double>(), 0) << name << " " << key;
    }
    EXPECT_EQ(row["compute_ms"]["runs"], 5);
    EXPECT_GT(row["total_ms"]["median"], row["compute_ms"]["median"]);
    EXPECT_DOUBLE_EQ(row["speedup"], result["backends"]["cpu"]["compute_ms"]["median"].get<double>() /
                                         row["compute_ms"]["median"].get<double>());
    EXPECT_EQ(row["stages"][0]["ran_on"], "device");
  }
  EXPECT_EQ(result["backends"]["tuned"]["max_diff"], 0);
}

TEST(Compare, WritesFilesOnlyWhenAsked) {
  const Scratch scratch;
  const std::string name = "<b>&.png";
  scratch.write(name, read_file("samples/coffee.png"));
  const Launch here{.folder = scratch.path()};
  expect_run({"sobel", name, "--compare", "--runs", "2"}, 0, "identical", here);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);

  expect_run(
      {"sobel", name, "--compare", "--runs", "2", "-o", "o.png", "--diff", "d.png", "--report", "r.html"}, 0,
      "encoding", here);
  EXPECT_TRUE(same_pixels(read_still(scratch / "o.png").pixels,
                          apply("sobel", read_still(scratch / name).pixels, Backend::cpu)));
  EXPECT_EQ(read_still(scratch / "d.png").pixels.size(), cv::Size(600, 400));
  const std::string page = read_file(scratch / "r.html");
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;&amp;.png"));
  EXPECT_THAT(page, HasSubstr("<polyline"));

  for (const char* option : {"--diff", "--report"}) {
    expect_run({"sobel", name, "--compare", option, "./" + name}, 2, "would replace", here);
  }
  EXPECT_EQ(read_file(scratch / name), read_file("samples/coffee.png"));
}

TEST(Compare, WrongPixelsAreStatus4) {
  expect_run({"sobel", "test:64x48", "--compare", "--runs", "1"}, 4, "stage 1 (sobel) is off", kWrongDriver);
}

TEST(Compare, FindsAFaultAwayFromTheResultOfAnyInput) {
  const Scratch scratch;
  const cv::Mat page = read_still("test:64x48").pixels;
  // The wrong driver shows only where there are edges.
  write_still(scratch / "stack.tif", std::vector<cv::Mat>{cv::Mat::zeros(page.size(), page.type()), page});
  const auto expect_fault = [&](const char* chain, const std::string& input, const char* words) {
    expect_run({chain, input, "--compare", "--runs", "1", "--discard"}, 4, words, kWrongDriver);
  };
  expect_fault("sobel,save:edges.png,from:in", "test:64x48", "stage 1 (sobel) is off");
  expect_fault("project,sobel", scratch / "stack.tif", "after the last frame, stage 2 (sobel) is off");
  expect_fault("absdiff:@prev,sobel", scratch / "stack.tif", "on frame 1, stage 2 (sobel) is off");
  expect_fault("sobel", scratch.path(), "on page 1 of");
}

TEST(Compare, ListsAndWritesEveryOutputAndColumn) {
  const Scratch scratch;
  const cv::Mat page = read_still("test:64x48:gray").pixels;
  scratch.write("in/notes.txt", "");
  write_still(scratch / "in/a.tif", std::vector<cv::Mat>{page, 255 - page});
  const Launch here{.folder = scratch.path()};
  for (const std::string input : {"in/a.tif", "in"}) {
    const json result =
        json_from({"as:a,measure:max,project:min,save:out/min.png,from:a,invert,save:out/{page}.png", input,
                   "--compare", "--runs", "1", "--table", "t.csv"},
                  here);
    const json& checked = result["checked"];
    EXPECT_EQ(checked["outputs"][0]["frames"], 1);
    EXPECT_EQ(checked["outputs"][1]["frames"], 2);
    EXPECT_EQ(checked["columns"][0]["values"], 2);
    EXPECT_EQ(checked["columns"][0]["cpu"], cv::norm(255 - page, cv::NORM_INF));
    EXPECT_EQ(checked["columns"][0]["tuned"], checked["columns"][0]["cpu"]);
    if (input != "in") {
      EXPECT_EQ(result["backends"]["tuned"]["stages"].size(), 7);
    }
    EXPECT_TRUE(same_pixels(read_still(scratch / "out/min.png").pixels, cv::min(page, 255 - page)));
    EXPECT_TRUE(same_pixels(read_still(scratch / "out/1.png").pixels, page));
    EXPECT_EQ(std::ranges::count(read_file(scratch / "t.csv"), '\n'), 3);
    std::filesystem::remove_all(scratch / "out");
    std::filesystem::remove(scratch / "t.csv");
  }
}

TEST(Compare, AFallbackIsNamedAndFailsStrict) {
  expect_run({"median:15", "test:64x48:gray", "--compare", "--runs", "1"}, 0, "on CPU");
  expect_run({"median:15", "test:64x48:gray", "--compare", "--runs", "1", "--strict"}, 3,
             "umat ran median on the CPU");
}

TEST(Compare, AUsersKernelRunsOnEachDeviceOrAgainstAChain) {
  const std::vector<std::string> invert{"--expr", "1 - p", "test:64x48:gray", "--compare", "--runs", "2"};
  const json alone = json_from(invert, two_devices());
  ASSERT_EQ(alone["devices"].size(), 2);
  EXPECT_FALSE(alone["backends"].contains("cpu"));
  EXPECT_EQ(alone["devices"][1]["backends"]["tuned"]["is_reference"], false);

  const auto against = [&](const char* chain) {
    std::vector<std::string> arguments = invert;
    arguments.insert(arguments.end(), {"--against", chain});
    return arguments;
  };
  EXPECT_GT(json_from(against("invert"))["backends"]["tuned"]["speedup"].get<double>(), 0);
  expect_run(against("copy"), 4, "from that of --against");
  expect_run(against("resize:0.5"), 2, "must agree");
}

TEST(Bench, ChecksAPeersOutputAndStatus) {
  const json suite = json_from({"bench", "test:96x80", "--only", "sobel,canny,matmul", "--matrix", "128",
                                "--clock", "events", "--cuda", fake("cuda")})["devices"][0];
  const json& sobel = suite["filters"][0]["backends"];
  const json& canny = suite["filters"][1]["backends"];
  EXPECT_EQ(sobel["npp"]["max_diff"], 0);
  EXPECT_LT(sobel["tuned"]["over_best_peer"], 0.01);
  EXPECT_EQ(canny["npp"]["is_peer"], false);
  EXPECT_GT(canny["tuned"]["over_best_peer"], 0.01);
  EXPECT_LT(suite["matmul"]["backends"]["cublas"]["relative_error"], 1e-5);
  expect_run({"bench", "median:15", "test:64x48:gray", "--cuda", fake("cuda")}, 3,
             "NPP returned status -9999");
}

TEST(Bench, SavesResultsAndComparesWithThem) {
  const Scratch scratch;
  const std::vector<std::string> arguments{"bench", "sobel", "--sizes", "64x48", "--only", "transfers"};
  json saved = json_from(arguments);
  EXPECT_EQ(saved["devices"][0]["transfers"].size(), 8);
  saved["devices"][0]["filters"][0]["backends"]["tuned"]["time_ms"].update({{"median", 1e9}, {"spread", 0}});
  const std::string baseline = scratch.write("old.json", saved.dump());
  const Outcome outcome = expect_run(
      {"bench", "sobel", "--sizes", "64x48", "--baseline", baseline, "--csv", "--report", scratch / "r.html"},
      0, "faster");
  EXPECT_THAT(outcome.out, HasSubstr("\"filters\",\"sobel\",\"64x48 RGB 8-bit\",\"tuned\","));
  EXPECT_THAT(read_file(scratch / "r.html"), HasSubstr("Output of tuned"));
  expect_run({"bench", "--baseline", scratch.write("bad.json", "{\"format\": 1}")}, 1, "is not a result of");
  expect_run({"bench", "--baseline", baseline, "--report", baseline}, 2, "would replace");
  expect_run({"bench", "--only", "matmull"}, 2, "Did you mean \"matmul\"?");
}

TEST(Tune, LaterRunsUseTheFileUntilItIsDamagedOrReset) {
  const Scratch cache;
  const Launch launch{.environment = {{"XDG_CACHE_HOME", cache.path()}}};
  const json tuned = json_from({"tune", "invert", "test:64x48", "--budget", "0.01"}, launch)["devices"][0];
  const std::string path = tuned["file"];
  json file = json::parse(read_file(path));
  const json tiling{{"span", 2}, {"rows", 3}, {"group_x", 4}, {"group_y", 2}};
  file["tilings"][tuned["kernels"][0]["kernel"].get<std::string>()] = tiling;
  cache.write(path, file.dump());
  EXPECT_EQ(json_from({"explain", "invert"}, launch)["passes"][0]["tiling"], tiling);
  const std::vector<std::string> job{"invert", "test:64x48", "--discard", "--backend", "tuned", "-v"};
  expect_run(job, 0, "using 1 tuned shapes", launch);

  cache.write(path, "{\"format\": 1, ");
  expect_run(job, 0, "which is damaged", launch);
  expect_run({"tune", "--reset"}, 0, "removed", launch);
  EXPECT_FALSE(std::filesystem::exists(path));
}

std::string ids_of(const json& report) {
  std::string ids;
  for (const json& finding : report["findings"]) ids += finding["id"].get<std::string>() + " ";
  return ids;
}

TEST(Doctor, ExplainsWhyNoDriverLoads) {
  Drivers drivers;
  EXPECT_THAT(ids_of(json_from({"doctor"}, drivers.launch(), 3)),
              HasSubstr("no-icd-file unregistered-driver"));
  drivers.add("gone", "libgone.so.1");
  expect_run({"doctor"}, 3, "gone.icd names a library that is missing", drivers.launch());
  expect_run({"doctor"}, 3, "turns OpenCL off", {.environment = {{"OPENCV_OPENCL_RUNTIME", "disabled"}}});
}

TEST(Doctor, OutlivesADriverThatCrashesOrHangsAsItLoads) {
  Drivers drivers;
  drivers.add("fake", fake("driver"));
  EXPECT_THAT(ids_of(json_from({"doctor", "--timeout", "0.5", "--no-check"}, drivers.launch("hang"), 3)),
              HasSubstr("driver-hung"));
  drivers.add("pocl", kPocl);
  const json report = json_from({"doctor", "sobel"}, drivers.launch("crash"), 3);
  EXPECT_THAT(ids_of(report), HasSubstr("driver-crashed"));
  EXPECT_EQ(report["devices"][0]["checks"][0]["status"], "right");
}

TEST(Doctor, GoesOnAfterACrashInAKernel) {
  const Scratch scratch;
  const std::string crash = scratch.write("crash.cl", R"(
    kernel void crash(global uchar* src, int src_step, int src_offset,
                      global uchar* dst, int dst_step, int dst_offset, int rows, int cols) {
      *(volatile global uchar*)(size_t)dst_offset = 1;
    })");
  const json checks =
      json_from({"doctor", crash, "sobel", "--device", "0"}, two_devices(), 3)["devices"][0]["checks"];
  EXPECT_EQ(checks[0]["status"], "crashed");
  EXPECT_EQ(checks[1]["status"], "right");
}

TEST(Doctor, WrongPixelsAreStatus4) {
  expect_run({"doctor", "sobel"}, 0, "5 of 5 checks pass");
  expect_run({"doctor", "sobel"}, 4, "sobel on 601x211 RGB 8-bit: wrong pixels", kWrongDriver);
}

TEST(Doctor, BlamesNoDriverForAFaultOfTheChain) {
  const Scratch scratch;
  expect_run({"doctor", "channel:a"}, 0, "checks pass");
  for (const std::string& chain : {std::string("crop:700:0:100:100"),
                                   scratch.write("typo.cl", "float4 color(float4 p) { return q; }")}) {
    const json checks = json_from({"doctor", chain}, {}, 2)["devices"][0]["checks"];
    ASSERT_EQ(checks.size(), 1);
    EXPECT_EQ(checks[0]["status"], "refused");
    EXPECT_THAT(run_cvocl({"doctor", chain}).out, testing::Not(HasSubstr("Update the driver")));
  }
}

TEST(Doctor, ClaimsNoComparisonForAUsersKernel) {
  const Scratch scratch;
  const std::string kernel = scratch.write("same.cl", "float4 color(float4 p) { return p; }");
  const json checks = json_from({"doctor", kernel, kernel + ",invert"})["devices"][0]["checks"];
  EXPECT_EQ(checks[0]["detail"], "it runs, and the CPU has nothing to compare it with");
  EXPECT_EQ(checks[1]["detail"], "identical");
}

TEST(Doctor, FindsAFaultThatOnlyDeepImagesHave) {
  // An 8-bit tile of this size adds to each of its counts once, and a deep one does so for each pixel.
  Launch launch = kWrongDriver;
  launch.environment["POCL_EXTRA_BUILD_FLAGS"] = "-D_cl_atomic_add=_cl_atomic_xchg";
  std::map<std::string, std::string> statuses;
  const json report = json_from({"doctor", "clahe:clip=0"}, launch, 4);
  for (const json& check : report["devices"][0]["checks"]) {
    if (check["form"] == "single") statuses[check["image"]] = check["status"];
  }
  EXPECT_EQ(statuses["601x211 RGB 8-bit"], "right");
  EXPECT_EQ(statuses["601x211 RGBA 16-bit"], "wrong pixels");
}

}  // namespace
}  // namespace cvocl::test
