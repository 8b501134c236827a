#include "ocl/host_access.hpp"

#include <opencv2/core/ocl.hpp>

namespace cvocl::ocl {
namespace {

/// While it lives, it stands between the images and OpenCV's OpenCL allocator, which every access goes
/// through.
class Watch final : public cv::MatAllocator {
 public:
  explicit Watch(const std::vector<cv::UMat>& images) : images_(images) {
    for (const cv::UMat& image : images_) {
      if (image.u != nullptr && image.u->handle == nullptr) touched_ = true;
    }
    replace_allocator(real_, this);
  }
  ~Watch() override { replace_allocator(this, real_); }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  [[nodiscard]] bool touched() const { return touched_; }

  void map(cv::UMatData* data, cv::AccessFlag access) const override {
    touched_ = true;
    real_->map(data, access);
  }
  void download(cv::UMatData* data, void* to, int dims, const size_t* size, const size_t* offset,
                const size_t* from_step, const size_t* to_step) const override {
    touched_ = true;
    real_->download(data, to, dims, size, offset, from_step, to_step);
  }
  void upload(cv::UMatData* data, const void* from, int dims, const size_t* size, const size_t* offset,
              const size_t* to_step, const size_t* from_step) const override {
    touched_ = true;
    real_->upload(data, from, dims, size, offset, to_step, from_step);
  }

  void unmap(cv::UMatData* data) const override { real_->unmap(data); }
  void copy(cv::UMatData* from, cv::UMatData* to, int dims, const size_t* size, const size_t* from_offset,
            const size_t* from_step, const size_t* to_offset, const size_t* to_step,
            bool sync) const override {
    real_->copy(from, to, dims, size, from_offset, from_step, to_offset, to_step, sync);
  }
  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return real_->allocate(dims, sizes, type, data, step, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return real_->allocate(data, access, usage);
  }
  void deallocate(cv::UMatData* data) const override { real_->deallocate(data); }

 private:
  void replace_allocator(const cv::MatAllocator* from, const cv::MatAllocator* to) const {
    for (const cv::UMat& image : images_) {
      if (image.u != nullptr && image.u->currAllocator == from) image.u->currAllocator = to;
    }
  }

  const std::vector<cv::UMat>& images_;
  const cv::MatAllocator* real_ = cv::ocl::getOpenCLAllocator();
  mutable bool touched_ = false;
};

}  // namespace

bool host_touches(const std::vector<cv::UMat>& images, const std::function<void()>& work) {
  const Watch watch(images);
  work();
  return watch.touched();
}

}  // namespace cvocl::ocl
