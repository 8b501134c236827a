#include "tools/suite/suite_json.hpp"

#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

Json json_of(const Transfer& transfer) {
  Json json{{"name", transfer.name}, {"time_ms", tools::json_of(transfer.time)}};
  if (transfer.bytes > 0)
    json.update({{"bytes", transfer.bytes}, {"gb_per_s", transfer.gigabytes_per_second()}});
  return json;
}

Json json_of(const MatmulResult& result) {
  const auto on_device = [&](const MatmulResult::OnDevice& run) {
    return Json{{"time_ms", tools::json_of(run.compute)},
                {"device_ms", run.by_events.median},
                {"gflops", result.gflops(run.compute)},
                {"speedup", result.cpu.median / run.compute.median},
                {"relative_error", run.error}};
  };
  Json backends{{"cpu", {{"time_ms", tools::json_of(result.cpu)}, {"gflops", result.gflops(result.cpu)}}},
                {"opencl", on_device(result.opencl)}};
  backends["opencl"].update({{"upload_ms", result.push.median},
                             {"download_ms", result.pull.median},
                             {"total_ms", result.total.median},
                             {"speedup_with_transfers", result.cpu.median / result.total.median}});
  if (result.cublas) {
    backends["cublas"] = on_device(*result.cublas);
    backends["opencl"]["share_of_cublas"] = result.cublas->compute.median / result.opencl.compute.median;
  }
  return {{"side", result.side},
          {"tolerance", kMatmulTolerance},
          {"within_tolerance", result.agrees()},
          {"backends", backends}};
}

Json json_of(const PeerResult& peer, const FilterResult& result, Clock clock) {
  Json json{{"time_ms", tools::json_of(peer.time)}, {"copies", peer.ms(clock) / result.copy.ms(clock)}};
  if (peer.by_events) json["device_ms"] = peer.by_events->median;
  if (peer.round_trip) {
    json.update({{"upload_ms", peer.round_trip->upload.median},
                 {"download_ms", peer.round_trip->download.median},
                 {"total_ms", peer.round_trip->total.median},
                 {"speedup", or_null(speedup(result, peer, clock))},
                 {"speedup_with_transfers", or_null(speedup_with_transfers(result, peer))},
                 {"memory_mapped", peer.is_mapped},
                 {"ran_on", to_string(peer.ran_on_cpu ? RanOn::cpu : RanOn::device)}});
  }
  if (peer.difference) {
    json.update(tools::json_of(*peer.difference));
    json["mean_diff"] = peer.mean_difference;
  }
  return json;
}

Json json_of(const FilterResult& result, Clock clock) {
  Json backends{{"copy", json_of(result.copy, result, clock)}};
  if (result.cpu) backends["cpu"] = json_of(*result.cpu, result, clock);
  if (result.opencv) backends["opencv"] = json_of(*result.opencv, result, clock);
  if (result.umat) backends["umat"] = json_of(*result.umat, result, clock);
  if (result.npp) {
    backends["npp"] = json_of(*result.npp, result, clock);
    backends["npp"]["is_peer"] = result.npp_is_peer;
  }
  backends["tuned"] = json_of(result.tuned, result, clock);
  backends["tuned"]["over_opencv_with_transfers"] = or_null(speedup_over_opencv(result));
  if (const std::optional<double> best = result.best_peer_ms(clock)) {
    backends["tuned"]["over_best_peer"] = *best / result.tuned.ms(clock);
  }
  return {{"chain", result.filter.chain},
          {"input", tools::json_of(result.input)},
          {"within_tolerance", result.within_tolerance},
          {"backends", backends}};
}

Json json_of(const SuiteResult& suite) {
  Json json{{"device", tools::json_of(suite.device)},
            {"cpu_threads", suite.cpu_threads},
            {"clock", suite.clock == Clock::host ? "host" : "events"},
            {"notes", suite.notes}};
  for (const Transfer& transfer : suite.transfers) json["transfers"].push_back(json_of(transfer));
  if (suite.matmul) json["matmul"] = json_of(*suite.matmul);
  for (const std::vector<FilterResult>& sweep : suite.filters) {
    for (const FilterResult& result : sweep) json["filters"].push_back(json_of(result, suite.clock));
    const std::optional<cv::Size> from = wins_from(sweep);
    json["wins_from"][sweep.front().filter.chain] = from ? Json(size_text(*from)) : Json();
  }
  for (const cv::Size size : suite.sizes) {
    if (const std::optional<Means> means = means_of(suite.at(size), suite.clock)) {
      json["geometric_means"][size_text(size)] = {
          {"filters", means->filters},
          {"over_cpu", means->over_cpu},
          {"over_umat", means->over_umat},
          {"over_best_peer", means->over_best_peer},
          {"over_cpu_with_transfers", means->over_cpu_with_transfers},
          {"over_opencv_with_transfers", means->over_opencv_with_transfers}};
    }
  }
  return json;
}

}  // namespace

Json json_of(std::span<const SuiteResult> suites) {
  Json document{{"format", kBenchFormat}};
  for (const SuiteResult& suite : suites) document["devices"].push_back(json_of(suite));
  return document;
}

}  // namespace cvocl::tools
