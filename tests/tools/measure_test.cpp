#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/test_picture.hpp"
#include "graph/chain.hpp"
#include "support/device.hpp"
#include "tools/compare/compare.hpp"
#include "tools/compare/differences.hpp"
#include "tools/compare/findings.hpp"
#include "tools/report/html.hpp"
#include "tools/suite/records.hpp"
#include "tools/suite/suite_json.hpp"
#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Timing steady(double ms) {
  return summarize({ms, ms, ms});
}

TEST(Statistics, AStallMovesNeitherMedianNorSpread) {
  const Timing timing = summarize({9, 1000, 10, 11, 10});
  EXPECT_EQ(timing.median, 10);
  EXPECT_EQ(timing.min, 9);
  EXPECT_EQ(timing.max, 1000);
  EXPECT_NEAR(timing.spread, 1.4826, 1e-9);
  EXPECT_EQ(summarize({1, 4}).median, 2.5);
  EXPECT_NEAR(geometric_mean(std::vector{2.0, 8.0}), 4, 1e-12);
}

TEST(Sampling, TakesExactlyTheRunsAskedFor) {
  const std::vector<Trial> trials{[] { return std::vector{1.0, 2.0}; }, [] { return std::vector{3.0}; }};
  const auto timings = sample_in_turns(trials, {.runs = 10000});
  EXPECT_EQ(timings[0][1].runs, 10000);
  EXPECT_EQ(timings[0][1].median, 2);
  EXPECT_EQ(timings[1][0].runs, 10000);
}

TEST(Sampling, AlternatesSlowTrials) {
  std::string order;
  const auto slow = [&](char name) -> Trial {
    return [&order, name] {
      order += name;
      usleep(11000);
      return std::vector{1.0};
    };
  };
  sample_in_turns(std::vector{slow('a'), slow('b')}, {.runs = 3});
  EXPECT_EQ(order, "ababab");
}

TEST(Wording, KeepsThreeDigitsAcrossUnits) {
  EXPECT_EQ(time_text(0.0046), "4.60 µs");
  EXPECT_EQ(time_text(0.9996), "1.00 ms");
  EXPECT_EQ(time_text(9.996), "10.0 ms");
  EXPECT_EQ(time_text(1234), "1.23 s");
  EXPECT_EQ(ratio_text(0.034), "0.034×");
  EXPECT_EQ(ratio_text(1234), "1234×");
}

std::string verdict_for(double cpu_ms, double compute_ms, double total_ms) {
  DeviceComparison comparison;
  comparison.rows.push_back({.backend = Backend::cpu, .compute = steady(cpu_ms)});
  comparison.rows.push_back({.backend = Backend::tuned,
                             .compute = steady(compute_ms),
                             .total = steady(total_ms),
                             .difference = Difference(),
                             .speedup = cpu_ms / compute_ms});
  return verdict(comparison);
}

TEST(Wording, TheVerdictCountsTransfers) {
  EXPECT_THAT(verdict_for(10, 1, 2), HasSubstr("tuned wins: 10× faster than the CPU, 5.0× with transfers"));
  EXPECT_THAT(verdict_for(10, 1, 20), HasSubstr("The CPU wins by 2.0× once transfers count"));
  EXPECT_THAT(verdict_for(10, 20, 30), HasSubstr("The CPU wins: 3.0× faster"));
  EXPECT_THAT(verdict_for(10, 10, 10.1), HasSubstr("A tie"));
}

const Shape kShape{.width = 97, .height = 61, .channels = 1};

CompareRequest request_for(
    const std::string& chain, const std::function<void(Stage&)>& change_first = [](Stage&) {}) {
  CompareRequest request;
  Graph graph = *graph_to_measure(parse_chain(chain), kShape);
  change_first(graph.nodes.front().stage);
  request.ports = ports_for(graph, {test_picture(kShape)});
  request.graph = std::make_shared<const Graph>(std::move(graph));
  request.devices = {test::device().info()};
  request.effort.runs = 2;
  return request;
}

/// Makes the CPU's result one level darker than the kernel's.
void darken_reference(Stage& stage) {
  stage.opencv = [call = stage.opencv](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    call(src, dst, workspace);
    cv::subtract(dst, cv::Scalar::all(1), dst);
  };
}

TEST(Compare, JudgesEachStageByItsOwnTolerance) {
  CompareRequest request = request_for("invert,threshold:128", darken_reference);
  EXPECT_THAT(compare(request).devices[0].faults,
              ElementsAre(HasSubstr("stage 1 (invert) is off by up to 1 ")));

  // The threshold turns the permitted level into 255, which is not its fault.
  request = request_for("invert,threshold:128", [](Stage& stage) {
    darken_reference(stage);
    stage.tolerance = Tolerance::one_level();
  });
  const Comparison comparison = compare(request);
  EXPECT_TRUE(comparison.within_tolerance());
  EXPECT_EQ(comparison.devices[0].tuned().difference.value().max_levels, 255);
}

TEST(Compare, FindsAFaultInAnOutputThatIsNotTheResult) {
  const DeviceComparison result =
      compare(request_for("invert,save:a.png,from:in,threshold:128", darken_reference)).devices[0];
  EXPECT_THAT(result.faults, ElementsAre(HasSubstr("stage 1 (invert) is off by up to 1 ")));
  EXPECT_EQ(result.checked.outputs.at(0).difference.value().max_levels, 1);
  EXPECT_EQ(result.checked.outputs.at(1).difference.value().max_levels, 0);
  EXPECT_EQ(result.tuned().stages.size(), 4);
}

TEST(Compare, FindsAFaultInAColumn) {
  const auto measure_other_pixels = [](Stage& stage) {
    stage.opencv = [call = stage.opencv](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
      if (src.isUMat()) return call(src, dst, workspace);
      call(cv::Mat(src.size(), src.type(), cv::Scalar(7)), dst, workspace);
    };
  };
  EXPECT_TRUE(compare(request_for("measure:mean,invert")).within_tolerance());
  const DeviceComparison result =
      compare(request_for("measure:mean,invert", measure_other_pixels)).devices[0];
  EXPECT_THAT(result.faults, ElementsAre(HasSubstr("for mean, and the CPU 7")));
  const Json column = json_of(result.checked)["columns"][0];
  EXPECT_EQ(column["cpu"], 7);
  EXPECT_DOUBLE_EQ(column["tuned"].get<double>(), cv::mean(test_picture(kShape))[0]);
  EXPECT_EQ(column["agrees"], false);
}

TEST(Compare, FindsAWholeChainThatDiffersFromItsStages) {
  const CompareRequest request = request_for("invert,threshold:128");
  Ports ports = run_once(Backend::tuned, request.graph, request.ports, &test::device()).ports;
  EXPECT_TRUE(check_parity(request.graph, ports, test::device(), {}).holds());
  ports.outputs.front().host.at<uchar>(60, 96) ^= 1;
  EXPECT_FALSE(check_parity(request.graph, ports, test::device(), {}).holds());
}

TEST(Compare, GivesNoSpeedUpForWorkOnTheCpu) {
  const Comparison comparison = compare(request_for("median:15"));
  const BackendResult& umat = *comparison.devices[0].row(Backend::umat);
  EXPECT_THAT(umat.cpu_stages(), ElementsAre("median"));
  EXPECT_FALSE(umat.speedup || umat.speedup_with_transfers);
  EXPECT_TRUE(comparison.devices[0].tuned().speedup);
}

TEST(Compare, DevicesCheckEachOtherWhereThereIsNoCpuCall) {
  CompareRequest request = request_for("invert", [](Stage& stage) { stage.opencv = nullptr; });
  request.devices.push_back(request.devices[0]);
  const Comparison comparison = compare(request);
  EXPECT_EQ(comparison.devices[0].rows.size(), 1);
  EXPECT_FALSE(comparison.devices[0].tuned().difference);
  EXPECT_EQ(comparison.devices[1].tuned().difference.value().max_levels, 0);
}

TEST(Compare, DrawsTheLargestDifferenceRedAndTheRestBlack) {
  const cv::Mat reference(1, 3, CV_8U, cv::Scalar(90));
  const cv::Mat picture = draw_difference((cv::Mat_<uchar>(1, 3) << 90, 91, 95), reference);
  EXPECT_EQ(picture.at<cv::Vec3b>(0), cv::Vec3b(0, 0, 0));
  EXPECT_EQ(picture.at<cv::Vec3b>(1), cv::Vec3b(255, 204, 0));
  EXPECT_EQ(picture.at<cv::Vec3b>(2), cv::Vec3b(255, 0, 0));
}

TEST(Suite, AMeasureAloneBringsBackNoImage) {
  EXPECT_TRUE(graph_to_measure(parse_chain("measure:mean/std"), kShape)->outputs.empty());
  EXPECT_EQ(std::ranges::count(standard_cases(), true, &FilterCase::in_means), 9);
}

TEST(Suite, MirrorsThePhotographToAnySize) {
  const cv::Mat picture = picture_for({}, (cv::Mat_<uchar>(2, 3) << 1, 2, 3, 4, 5, 6), {8, 1});
  EXPECT_THAT(std::vector<uchar>(picture), ElementsAre(1, 2, 3, 3, 2, 1, 1, 2));
}

FilterResult result_with(int side, double cpu_ms, double total_ms) {
  FilterResult result;
  result.input = {side, side};
  result.cpu.emplace().time = steady(cpu_ms);
  result.umat.emplace().time = steady(8);
  result.copy.time = result.tuned.time = steady(1);
  result.tuned.round_trip = {steady(total_ms)};
  return result;
}

TEST(Suite, OpenClWinsFromWhereItKeepsWinning) {
  EXPECT_EQ(
      wins_from({result_with(1, 2, 1), result_with(2, 1, 2), result_with(3, 2, 1), result_with(4, 2, 1)}),
      cv::Size(3, 3));
  EXPECT_FALSE(wins_from({result_with(1, 2, 1), result_with(2, 1, 2)}));
}

TEST(Suite, MeansTakeTheFasterPeerThatCounts) {
  std::vector results{result_with(1, 4, 1), result_with(1, 16, 1), result_with(1, 1000, 1)};
  results[0].npp.emplace().time = results[1].npp.emplace().time = steady(2);
  results[1].npp_is_peer = false;
  results[2].filter.in_means = false;
  const Means means = means_of(results, Clock::host).value();
  EXPECT_NEAR(means.over_cpu, 8, 1e-9);
  EXPECT_NEAR(means.over_best_peer, 4, 1e-9);
}

TEST(Suite, StockOpenCvStandsBesideTheCpuBackendWhereTheyDiffer) {
  SuiteResult suite{.sizes = {{8, 8}}, .filters = {{result_with(8, 4, 2)}, {result_with(8, 16, 2)}}};
  suite.filters[0][0].opencv.emplace().time = steady(64);
  const Json json = json_of(std::span(&suite, 1))["devices"][0];
  EXPECT_EQ(json["filters"][0]["backends"]["opencv"]["time_ms"]["median"], 64);
  EXPECT_FALSE(json["filters"][1]["backends"].contains("opencv"));
  EXPECT_NEAR(json["geometric_means"]["8x8"]["over_cpu_with_transfers"].get<double>(), 4, 1e-9);
  EXPECT_NEAR(json["geometric_means"]["8x8"]["over_opencv_with_transfers"].get<double>(), 16, 1e-9);
}

std::vector<Record> records_with(const std::string& device, const Timing& tuned) {
  SuiteResult suite;
  suite.device.name = device;
  suite.filters = {{result_with(8, 4, 2)}};
  suite.filters[0][0].filter.chain = "gray,blur";
  suite.filters[0][0].tuned.time = tuned;
  return records_of(json_of(std::span(&suite, 1)));
}

TEST(Records, OnlyChangesBeyondTheNoiseAreFlagged) {
  const std::vector<Record> before = records_with("a", steady(1));
  EXPECT_EQ(changes_since(before, before).compared, 4);
  EXPECT_TRUE(changes_since(before, records_with("a", steady(1.05))).beyond_noise.empty());
  EXPECT_TRUE(changes_since(before, records_with("a", summarize({1, 1.3, 1.6}))).beyond_noise.empty());
  const Changes changes = changes_since(before, records_with("a", steady(1.3)));
  ASSERT_EQ(changes.beyond_noise.size(), 1);
  EXPECT_EQ(changes.beyond_noise[0].now.backend, "tuned");
}

TEST(Records, NamesStayTextInCsv) {
  EXPECT_THAT(csv_of(records_with("=1+\"x\"", steady(1))),
              HasSubstr(R"csv("'=1+""x"" ()","filters","gray,blur","8x8 gray 8-bit","tuned",1,)csv"));
}

TEST(Html, NamesStayText) {
  const std::string name = "<script>\"'&";
  const std::string page =
      html::page(name, html::table({{name}, {name}}) + html::stacked_bars(name, {{name, 1, 1, 1}}) +
                           html::speedup_chart(name, {{name, true, {{{8, 8}, 2}}}}) +
                           html::picture(name, test_picture(kShape)));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("alt=\"&lt;script&gt;&quot;&#39;&amp;\" src=\"data:image/png;base64,iVBOR"));
}

}  // namespace
}  // namespace cvocl::tools
