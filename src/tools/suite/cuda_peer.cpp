#include "tools/suite/cuda_peer.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "core/error.hpp"
#include "tools/cuda/module.h"

namespace cvocl::tools {
namespace {

void check(const char* failure) {
  if (failure != nullptr) throw DeviceError(failure);
}

}  // namespace

CudaPeer::CudaPeer(const std::string& module_path, const std::string& device_name) {
  // It stays loaded, since CUDA does not survive being unloaded.
  void* library = dlopen(std::filesystem::absolute(module_path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw IoError(std::string("cannot load the CUDA module: ") + dlerror());
  const auto entry = reinterpret_cast<decltype(&cvocl_cuda)>(dlsym(library, "cvocl_cuda"));
  if (entry == nullptr || entry()->interface != kCvoclCudaInterface) {
    throw IoError(module_path + " is not this cvocl's CUDA module; scripts/benchmark builds it");
  }
  module_ = entry();
  check(module_->open(device_name.c_str()));
}

bool CudaPeer::has_filter(const std::string& chain, const Shape& input) const {
  return input.depth == Depth::u8 && module_->has_filter(chain.c_str(), input.channels) != 0;
}

Batch CudaPeer::prepare_filter(const std::string& chain, const cv::Mat& input, cv::Size output) const {
  CV_Assert(input.isContinuous());
  check(module_->prepare_filter(chain.c_str(), input.data, input.cols, input.rows, input.channels(),
                                output.width, output.height));
  return batch();
}

Batch CudaPeer::prepare_matmul(const cv::Mat& a, const cv::Mat& b) const {
  check(module_->prepare_matmul(a.ptr<float>(), b.ptr<float>(), a.rows));
  return batch();
}

cv::Mat CudaPeer::download(const cv::Mat& like) const {
  cv::Mat result(like.size(), like.type());
  check(module_->download(result.data));
  return result;
}

Batch CudaPeer::batch() const {
  return [run = module_->run](int count, Clock clock) {
    double event_ms = 0;
    const double host_ms =
        elapsed_ms([&] { check(run(count, clock == Clock::events ? &event_ms : nullptr)); });
    return (clock == Clock::events ? event_ms : host_ms) / count;
  };
}

}  // namespace cvocl::tools
