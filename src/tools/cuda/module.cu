#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <nppi_filtering_functions.h>
#include <nppi_geometry_transforms.h>
#include <nppi_morphological_operations.h>

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "module.h"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP returned status " + std::to_string(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

NppStreamContext context{};

/// Rows of bytes on the device.
struct Rows {
  Npp8u* data = nullptr;
  int step = 0;
  int bytes = 0;
  int count = 0;
};

class Work {
 public:
  ~Work() {
    for (void* memory : allocations_) cudaFree(memory);
  }

  template <class T = Npp8u>
  T* allocate(std::size_t count, const T* values = nullptr) {
    void*& memory = allocations_.emplace_back();
    check(cudaMalloc(&memory, count * sizeof(T) + 1));
    check(values ? cudaMemcpy(memory, values, count * sizeof(T), cudaMemcpyHostToDevice)
                 : cudaMemset(memory, 0, count * sizeof(T)));
    return static_cast<T*>(memory);
  }

  /// Aligned as by nppiMalloc, with room all round, since NPP's median has no border mode.
  Rows allocate_rows(int bytes, int count) {
    constexpr int kAlignment = 512;
    constexpr int kMarginRows = 8;
    const int step = (bytes + 64 + kAlignment - 1) / kAlignment * kAlignment;
    return {allocate(std::size_t(step) * (count + 2 * kMarginRows)) + kMarginRows * step, step, bytes, count};
  }

  std::function<void()> enqueue;
  Rows result;

 private:
  std::vector<void*> allocations_;
};

/// Never destroyed, since CUDA may shut down first when the process ends.
std::unique_ptr<Work>& work = *new std::unique_ptr<Work>;

using NppCall = std::function<NppStatus()>;

struct Images {
  Rows src;
  NppiSize size;
  Rows dst;
  NppiSize dst_size;
};

NppCall sobel(Images i) {
  return [=] {
    return nppiFilterSobelVertBorder_8u_C1R_Ctx(i.src.data, i.src.step, i.size, {}, i.dst.data, i.dst.step,
                                                i.size, NPP_BORDER_REPLICATE, context);
  };
}

NppCall small_blur(Images i) {
  return [=] {
    return nppiFilterGaussBorder_8u_C3R_Ctx(i.src.data, i.src.step, i.size, {}, i.dst.data, i.dst.step,
                                            i.size, NPP_MASK_SIZE_5_X_5, NPP_BORDER_REPLICATE, context);
  };
}

NppCall wide_blur(Images i) {
  constexpr int kTaps = 31;
  constexpr float kSigma = 5;
  std::vector<float> taps;
  float sum = 0;
  for (int x = -kTaps / 2; x <= kTaps / 2; ++x)
    sum += taps.emplace_back(std::exp(-x * x / (2 * kSigma * kSigma)));
  for (float& tap : taps) tap /= sum;
  const float* weights = work->allocate(kTaps, taps.data());
  return [=] {
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(i.src.data, i.src.step, i.size, {}, i.dst.data,
                                                    i.dst.step, i.size, kTaps, weights, NPP_BORDER_REPLICATE,
                                                    context);
  };
}

template <int kWindow, auto scratch_size, auto filter>
NppCall median(Images i) {
  Npp32u bytes = 0;
  check(scratch_size(i.size, {kWindow, kWindow}, &bytes, context));
  Npp8u* scratch = work->allocate(bytes);
  return [=] {
    return filter(i.src.data, i.src.step, i.dst.data, i.dst.step, i.size, {kWindow, kWindow},
                  {kWindow / 2, kWindow / 2}, scratch, context);
  };
}

NppCall bilateral(Images i) {
  return [=] {
    return nppiFilterBilateralGaussBorder_8u_C3R_Ctx(i.src.data, i.src.step, i.size, {}, i.dst.data,
                                                     i.dst.step, i.size, 4, 1, 50 * 50, 5 * 5,
                                                     NPP_BORDER_REPLICATE, context);
  };
}

NppCall canny(Images i) {
  int bytes = 0;
  check(nppiFilterCannyBorderGetBufferSize(i.size, &bytes));
  Npp8u* scratch = work->allocate(bytes);
  return [=] {
    return nppiFilterCannyBorder_8u_C1R_Ctx(i.src.data, i.src.step, i.size, {}, i.dst.data, i.dst.step,
                                            i.size, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3, 50, 150,
                                            nppiNormL1, NPP_BORDER_REPLICATE, scratch, context);
  };
}

NppCall dilate(Images i) {
  const std::vector<Npp8u> ones(15 * 15, 1);
  const Npp8u* mask = work->allocate(ones.size(), ones.data());
  return [=] {
    return nppiDilateBorder_8u_C1R_Ctx(i.src.data, i.src.step, i.size, {}, i.dst.data, i.dst.step, i.size,
                                       mask, {15, 15}, {7, 7}, NPP_BORDER_REPLICATE, context);
  };
}

NppCall halve(Images i) {
  return [=] {
    return nppiResize_8u_C3R_Ctx(i.src.data, i.src.step, i.size, {0, 0, i.size.width, i.size.height},
                                 i.dst.data, i.dst.step, i.dst_size,
                                 {0, 0, i.dst_size.width, i.dst_size.height}, NPPI_INTER_SUPER, context);
  };
}

/// By chain and channels.
const std::map<std::pair<std::string, int>, NppCall (*)(Images)> kFilters{
    {{"sobel:dx=1:dy=0", 1}, sobel},
    {{"blur:size=5", 3}, small_blur},
    {{"blur:5", 3}, wide_blur},
    {{"median:5", 3}, median<5, nppiFilterMedianGetBufferSize_8u_C3R_Ctx, nppiFilterMedian_8u_C3R_Ctx>},
    {{"median:9", 1}, median<9, nppiFilterMedianGetBufferSize_8u_C1R_Ctx, nppiFilterMedian_8u_C1R_Ctx>},
    {{"bilateral:9:50:5", 3}, bilateral},
    {{"canny:50:150", 1}, canny},
    {{"dilate:15", 1}, dilate},
    {{"resize:0.5", 3}, halve},
};

void open_device(const char* name) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  for (int id = 0; id < count; ++id) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, id));
    if (std::string(device.name) != name) continue;
    check(cudaSetDevice(id));
    context = {nullptr,
               id,
               device.multiProcessorCount,
               device.maxThreadsPerMultiProcessor,
               device.maxThreadsPerBlock,
               device.sharedMemPerBlock,
               device.major,
               device.minor};
    return;
  }
  throw std::runtime_error(std::string("CUDA has no device named ") + name);
}

int has_filter(const char* chain, int channels) {
  return kFilters.count({chain, channels});
}

void prepare_filter(const char* chain, const unsigned char* pixels, int width, int height, int channels,
                    int output_width, int output_height) {
  work = std::make_unique<Work>();
  const Rows src = work->allocate_rows(width * channels, height);
  work->result = work->allocate_rows(output_width * channels, output_height);
  check(cudaMemcpy2D(src.data, src.step, pixels, src.bytes, src.bytes, height, cudaMemcpyHostToDevice));
  const NppCall call =
      kFilters.at({chain, channels})({src, {width, height}, work->result, {output_width, output_height}});
  work->enqueue = [call] { check(call()); };
}

void prepare_matmul(const float* host_a, const float* host_b, int side) {
  work = std::make_unique<Work>();
  const std::size_t count = std::size_t(side) * side;
  const float* a = work->allocate(count, host_a);
  const float* b = work->allocate(count, host_b);
  float* c = work->allocate<float>(count);
  work->result = {reinterpret_cast<Npp8u*>(c), 4 * side, 4 * side, side};
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  // The default math mode keeps single precision off the tensor cores.
  work->enqueue = [=, blas = std::shared_ptr<cublasContext>(handle, cublasDestroy)] {
    const float one = 1;
    const float zero = 0;
    // cuBLAS is column-major, where B A has the bytes of row-major A B.
    check(cublasSgemm(blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, b, side, a, side, &zero,
                      c, side));
  };
}

/// The head start that ocl::time_on_device gives the host, so that the GPU never waits for a launch.
__global__ void delay() {
  const long long end = clock64() + 1'000'000;
  while (clock64() < end) {
  }
}

void run(int count, double* event_ms) {
  if (event_ms == nullptr) {
    for (int i = 0; i < count; ++i) work->enqueue();
    return check(cudaDeviceSynchronize());
  }
  cudaEvent_t marks[2];
  for (cudaEvent_t& mark : marks) check(cudaEventCreate(&mark));
  delay<<<1, 1>>>();
  check(cudaGetLastError());
  check(cudaEventRecord(marks[0]));
  for (int i = 0; i < count; ++i) work->enqueue();
  check(cudaEventRecord(marks[1]));
  check(cudaDeviceSynchronize());
  float ms = 0;
  check(cudaEventElapsedTime(&ms, marks[0], marks[1]));
  *event_ms = ms;
  for (cudaEvent_t mark : marks) check(cudaEventDestroy(mark));
}

void download(void* to) {
  const Rows& rows = work->result;
  check(cudaMemcpy2D(to, rows.bytes, rows.data, rows.step, rows.bytes, rows.count, cudaMemcpyDeviceToHost));
}

/// `function`, with its exception as the returned message.
template <auto function, class... Arguments>
const char* guarded(Arguments... arguments) {
  static std::string message;
  try {
    function(arguments...);
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace

const CvoclCuda* cvocl_cuda() {
  static const CvoclCuda kModule{kCvoclCudaInterface,     guarded<open_device>,    has_filter,
                                 guarded<prepare_filter>, guarded<prepare_matmul>, guarded<run>,
                                 guarded<download>};
  return &kModule;
}
