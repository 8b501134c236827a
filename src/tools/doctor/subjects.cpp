#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "codecs/codec_check.hpp"
#include "core/test_picture.hpp"
#include "filters/registry.hpp"
#include "filters/yuv.hpp"
#include "ocl/device.hpp"
#include "ocl/launch.hpp"
#include "ocl/memory.hpp"
#include "tools/doctor/checks.hpp"
#include "tools/parity.hpp"
#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

CheckResult check_jpeg(ocl::Device& device, const PlanOptions& /*options*/) {
  const Target target = target_of(device.info());
  ocl::TripSite site(device);
  const OnDevice here = [&](const auto& work) { work(site); };
  ocl::ProgramTrials trials(here);
  const auto fault = check_codec(DeviceCodec(target, trials), target, here);
  if (!fault) return {CheckResult::Status::right, "the same as libjpeg"};
  return {CheckResult::Status::failed, *fault + ", so JPEG stays on the CPU"};
}

/// Mesa's llvmpipe leaves a loop after 65,535 turns and reports nothing.
CheckResult check_long_loop(ocl::Device& device, const PlanOptions& /*options*/) {
  constexpr cl_uint kWanted = 100000;
  const cv::UMat counter = ocl::upload_packed(cv::Mat::zeros(1, 1, CV_32S));
  ocl::Launch launch(device.program(kernel_file("long_loop.cl").text), "count_turns", {1, 1}, {1, 1});
  launch.add(ocl::buffer_of(counter));
  launch.add(kWanted);
  launch.enqueue();
  cl_uint turns = 0;
  std::memcpy(&turns, ocl::read_bytes(ocl::buffer_of(counter), sizeof turns).data(), sizeof turns);
  if (turns == kWanted) return {CheckResult::Status::right, "it runs to its end"};
  return {CheckResult::Status::failed,
          fmt::format("the driver ended it after {} of {} turns, so a kernel with more to do, as on a very "
                      "large image, gives wrong pixels",
                      turns, kWanted)};
}

/// There and back, since the planes have padding that cannot be compared.
Subject yuv_subject(const std::string& name, const YuvFormat& format) {
  const auto check = [format](ocl::Device& device, const PlanOptions& options) -> CheckResult {
    const Shape shape{601, 212, 3, format.bits > 8 ? Depth::u16 : Depth::u8};
    const SharedGraph graph =
        graph_to_measure({{rgb_to_yuv_filter(format)}, {yuv_to_rgb_filter(shape, format)}}, shape);
    const Ports ports = ports_for(*graph, {test_picture(shape)});
    const Difference difference =
        measure_difference(run_once(Backend::tuned, graph, ports, &device, options).result(),
                           run_once(Backend::cpu, graph, ports).result());
    return {difference.within_tolerance ? CheckResult::Status::right : CheckResult::Status::wrong_pixels,
            difference_text(difference)};
  };
  return {"video as " + name, check};
}

std::string written(const std::filesystem::path& file, std::string_view text) {
  std::ofstream(file) << text;
  return escape_for_chain(file.string());
}

}  // namespace

std::vector<Subject> every_subject(const std::filesystem::path& folder) {
  std::vector<Subject> subjects;
  const auto add_example = [&](const std::string& chain) {
    subjects.push_back({.name = chain, .always_fused = false});
  };
  for (const Filter& filter : builtin_filters()) {
    // Their examples name files of the source tree.
    if (filter.name == "lut" || filter.name == "undistort") continue;
    for (const std::string& example : filter.examples) add_example(example);
  }
  add_example("lut:" +
              written(folder / "cube.cube",
                      "LUT_3D_SIZE 2\n.1 0 .2\n.9 .1 0\n0 .8 .3\n1 1 0\n.2 0 1\n.7 .2 .9\n0 1 .8\n1 .9 1\n"));
  for (const char* chain : {"threshold:100,label,colormap", "threshold:100,label,objects:of=@in",
                            "resize:0.5:light=linear", "project:max", "project:min", "project:mean"})
    add_example(chain);
  add_example("lut:" + written(folder / "curves.cube", "LUT_1D_SIZE 3\n.1 0 .2\n.3 .6 .5\n1 .9 1\n"));
  add_example("undistort:" + written(folder / "lens.yml",
                                     "K: [90, 0, 60, 0, 90, 40, 0, 0, 1]\nD: [-0.2, 0.05, 0.01, 0, 0]\n"));
  subjects.insert(subjects.end(), {{"gray,blur:size=5,sobel,threshold:60"},
                                   yuv_subject("4:2:0", {}),
                                   yuv_subject("interlaced 4:2:0", {.interlaced = true}),
                                   yuv_subject("4:2:2", {.shift_y = 0}),
                                   yuv_subject("4:4:4", {.shift_x = 0, .shift_y = 0}),
                                   yuv_subject("10-bit 4:2:0", {.bits = 10}),
                                   {"the JPEG codec", check_jpeg},
                                   {"a long loop", check_long_loop}});
  return subjects;
}

}  // namespace cvocl::tools
