#include "tools/suite/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "core/source.hpp"
#include "ocl/launch.hpp"
#include "ocl/memory.hpp"
#include "ocl/pinned.hpp"
#include "ocl/timing.hpp"

namespace cvocl::tools {
namespace {

const Effort kTransferEffort{.min_ms = 50, .max_ms = 300};

ocl::Program copy_program(ocl::Device& device) {
  return device.program(kernel_file("bench/copy.cl").text);
}

/// Written once, since a CPU device would otherwise read one shared page of zeros.
cv::UMat filled_buffer(std::size_t bytes) {
  cv::UMat buffer = ocl::allocate(bytes);
  const cv::Mat noise(buffer.size(), CV_8U);
  cv::randu(noise.reshape(4), cv::Scalar::all(0), cv::Scalar::all(256));
  ocl::write_rows(noise, ocl::buffer_of(buffer), noise.step);
  return buffer;
}

Batch empty_launches(ocl::Device& device) {
  return opencl_batch(
      [launch = ocl::Launch(copy_program(device), "nothing", {1, 1}, {1, 1})] { launch.enqueue(); });
}

Timing time_batches(const Batch& batch) {
  const Trial trial = batch_trial(batch);
  return sample_in_turns({&trial, 1}, kTransferEffort).front().front();
}

}  // namespace

std::vector<Batch> device_copies(ocl::Device& device, std::size_t bytes) {
  const cv::UMat from = filled_buffer(bytes);
  const cv::UMat to = ocl::allocate(bytes);
  const auto by_driver = [from, to, bytes, source = ocl::buffer_of(from), target = ocl::buffer_of(to)] {
    ocl::check(clEnqueueCopyBuffer(ocl::current_queue(), source, target, 0, 0, bytes, 0, nullptr, nullptr),
               "copy a buffer");
  };
  const auto count = static_cast<int>((bytes + 15) / 16);
  ocl::Launch launch(copy_program(device), "copy", {count, 1}, {256, 1});
  launch.add(ocl::buffer_of(from));
  launch.add(ocl::buffer_of(to));
  launch.add(count);
  return {opencl_batch(by_driver), opencl_batch([from, to, launch] { launch.enqueue(); })};
}

Timing measure_launch(ocl::Device& device) {
  return time_batches(empty_launches(device));
}

std::vector<Transfer> measure_transfers(ocl::Device& device) {
  const std::size_t bytes = std::min<std::uint64_t>(std::size_t{64} << 20, device.info().max_allocation / 8);
  std::vector<Transfer> results;
  const auto measure = [&](const char* name, std::size_t moved, const std::function<void()>& work) {
    work();
    results.push_back({name, moved, sample([&] { return elapsed_ms(work); }, kTransferEffort)});
  };

  const cv::UMat inbound = filled_buffer(bytes);
  const cv::UMat outbound = filled_buffer(bytes);
  cl_command_queue first = ocl::current_queue();
  const cv::ocl::Queue second_queue(cv::ocl::Context::getDefault(), cv::ocl::Device::getDefault());
  auto* second = static_cast<cl_command_queue>(second_queue.ptr());
  const auto upload = [&](const void* from, cl_bool wait) {
    ocl::check(
        clEnqueueWriteBuffer(first, ocl::buffer_of(inbound), wait, 0, bytes, from, 0, nullptr, nullptr),
        "upload");
    clFlush(first);
  };
  const auto download = [&](void* to) {
    ocl::check(
        clEnqueueReadBuffer(second, ocl::buffer_of(outbound), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
        "download");
  };
  // A blocking write may return once the driver has its own copy, before the device has the bytes.
  const auto upload_fully = [&](const void* from) {
    upload(from, CL_TRUE);
    ocl::finish();
  };

  std::vector<unsigned char> pageable(bytes, 1);
  measure("upload, pageable", bytes, [&] { upload_fully(pageable.data()); });
  measure("download, pageable", bytes, [&] { download(pageable.data()); });
  const ocl::PinnedBuffer source(device, bytes);
  const ocl::PinnedBuffer target(device, bytes);
  std::memset(source.data(), 1, bytes);
  measure("upload, pinned", bytes, [&] { upload_fully(source.data()); });
  measure("download, pinned", bytes, [&] { download(target.data()); });
  measure("both ways at once, pinned", bytes, [&] {
    upload(source.data(), CL_FALSE);
    download(target.data());
    ocl::finish();
  });

  // Four times as much, to leave even a large GPU's cache behind.
  Timing fastest;
  for (const Batch& copy : device_copies(device, 4 * bytes)) {
    const Timing time = time_batches(copy);
    if (fastest.runs == 0 || time.median < fastest.median) fastest = time;
  }
  results.push_back({"copy on the device", 4 * bytes, fastest});
  results.push_back({"launch, in a batch", 0, measure_launch(device)});
  measure("launch and wait", 0, [launches = empty_launches(device)] { launches(1, Clock::host); });
  return results;
}

}  // namespace cvocl::tools
