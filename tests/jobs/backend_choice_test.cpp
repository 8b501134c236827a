#include "runtime/backend_choice.hpp"

#include <gtest/gtest.h>

#include "graph/recipe.hpp"
#include "jobs/files/outline.hpp"
#include "support/scratch.hpp"

namespace cvocl {
namespace {

const Machine kGpuHost{.cores = 16, .has_gpu = true};
const Machine kNoGpu{.cores = 2, .has_gpu = false};

JobOutline job_of(const char* chain, cv::Size size, std::size_t frames = 1) {
  JobOutline job;
  job.graph = Recipe(parse_chain(chain)).graph({size.width, size.height, 3});
  job.frames = frames;
  return job;
}

TEST(BackendChoice, AGpuMustRepayItsStartUp) {
  const CpuCost light{.work = 0.05, .serial_work = 0.05, .opencl_work = 0.1};
  EXPECT_EQ(weigh_backends(job_of("sobel", {3840, 2160}), light, kGpuHost).backend, Backend::cpu);
  EXPECT_EQ(weigh_backends(job_of("sobel", {3840, 2160}, 50), light, kGpuHost).backend, Backend::cpu);
  const BackendChoice many = weigh_backends(job_of("sobel", {3840, 2160}, 5000), {0.2, 0.2, 0.4}, kGpuHost);
  EXPECT_EQ(many.backend, Backend::tuned);
  EXPECT_TRUE(many.only_with_gpu);
}

TEST(BackendChoice, FollowsWhatAnH200Measured) {
  // One 20-megapixel image took the CPU 0.3 s in all and the GPU 0.5.
  EXPECT_EQ(weigh_backends(job_of("blur:5", {5470, 3646}), {.work = 0.7}, kGpuHost).backend, Backend::cpu);
  // 192 at 4K took the CPU 2.1 s and the GPU 1.4.
  EXPECT_EQ(weigh_backends(job_of("blur:5", {3840, 2160}, 192), {.work = 0.09}, kGpuHost).backend,
            Backend::tuned);
}

TEST(BackendChoice, OneFrameGainsFromCoresOnlyWhereOpenCvUsesThem) {
  const JobOutline job = job_of("median:9", {5470, 3646});
  EXPECT_EQ(weigh_backends(job, {.work = 1.5, .serial_work = 1.5}, kGpuHost).backend, Backend::tuned);
  EXPECT_EQ(weigh_backends(job, {.work = 1.5, .serial_work = 0}, kGpuHost).backend, Backend::cpu);
}

TEST(BackendChoice, WithNoGpuOnlyFasterKernelsCount) {
  const JobOutline job = job_of("median:9", {3840, 2160}, 50);
  EXPECT_EQ(weigh_backends(job, {.work = 1, .serial_work = 1, .opencl_work = 2}, kNoGpu).backend,
            Backend::cpu);
  const BackendChoice choice = weigh_backends(job, {.work = 1, .serial_work = 1, .opencl_work = 0.5}, kNoGpu);
  EXPECT_EQ(choice.backend, Backend::tuned);
  EXPECT_FALSE(choice.only_with_gpu);
}

TEST(BackendChoice, ASmallFirstImageDoesNotSpeakForTheFolder) {
  const test::Scratch scratch;
  std::vector<FileTask> tasks(4);
  std::vector<const FileTask*> queue;
  for (FileTask& task : tasks) {
    task.input = scratch / (std::to_string(queue.size()) + ".png");
    write_still(task.input, cv::Mat::zeros(10, queue.empty() ? 10 : 130, CV_8UC3));
    queue.push_back(&task);
  }
  const FileJob copy{.recipe = std::make_shared<const Recipe>(parse_chain("copy"))};
  EXPECT_DOUBLE_EQ(outline_stills(copy, queue, tasks[0], StillReader(tasks[0].input)).relative_size, 10);

  JobOutline job = job_of("median:9", {256, 256}, 50);
  const CpuCost cost{.work = 0.01, .serial_work = 0.01};
  EXPECT_EQ(weigh_backends(job, cost, kGpuHost).backend, Backend::cpu);
  job.relative_size = 100;
  EXPECT_EQ(weigh_backends(job, cost, kGpuHost).backend, Backend::tuned);
}

TEST(BackendChoice, AFewLargeFilesAmongManyAreNoticed) {
  const test::Scratch scratch;
  write_still(scratch / "small.ppm", cv::Mat::zeros(10, 10, CV_8UC3));
  write_still(scratch / "large.ppm", cv::Mat::zeros(100, 100, CV_8UC3));
  std::vector<FileTask> tasks(1000);
  std::vector<const FileTask*> queue;
  for (FileTask& task : tasks) {
    task.input = scratch / (queue.size() % 5 == 1 ? "large.ppm" : "small.ppm");
    queue.push_back(&task);
  }
  const FileJob copy{.recipe = std::make_shared<const Recipe>(parse_chain("copy"))};
  EXPECT_NEAR(outline_stills(copy, queue, tasks[0], StillReader(tasks[0].input)).relative_size, 20.8, 4);
}

TEST(BackendChoice, TheCodecMovesToAGpuOnceItRepaysTheStartUp) {
  const auto is_on_device = [](std::size_t files, const Machine& machine) {
    JobOutline job = job_of("copy", {3840, 2160}, files);
    const Shape& shape = job.graph->input();
    job.codec_seconds = files * (jpeg_decoding_seconds(shape, 2'000'000) + jpeg_encoding_seconds(shape));
    return weigh_backends(job, {}, machine).codec_on_device;
  };
  EXPECT_FALSE(is_on_device(32, kGpuHost));
  EXPECT_TRUE(is_on_device(128, kGpuHost));
  EXPECT_FALSE(is_on_device(4000, kNoGpu));
}

TEST(BackendChoice, EstimatesAnyChainOnAnySize) {
  for (const char* chain : {"blur:50", "crop:0:0:1:1,median:9", "rotate:30,canny", "resize:7x5,clahe,otsu"}) {
    for (const cv::Size size : {cv::Size(1, 1), cv::Size(20000, 15000)}) {
      const JobOutline job = job_of(chain, size);
      const CpuCost cost = estimate_cpu_cost(*job.graph);
      EXPECT_GT(cost.work, 0) << chain;
      EXPECT_LE(cost.serial_work, cost.work) << chain;
    }
  }
}

}  // namespace
}  // namespace cvocl
