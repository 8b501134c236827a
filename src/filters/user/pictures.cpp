#include "filters/user/pictures.hpp"

#include "core/error.hpp"

namespace cvocl {
namespace {

PictureLoader& current_loader() {
  static PictureLoader loader;
  return loader;
}

}  // namespace

void set_picture_loader(PictureLoader loader) {
  current_loader() = std::move(loader);
}

cv::Mat user::Pictures::load(const std::string& path) {
  if (!current_loader()) {
    throw UsageError("the library decodes no file; pass the pixels of \"" + path + "\" to Chain::set_image");
  }
  const std::scoped_lock lock(mutex_);
  cv::Mat& picture = loaded_[path];
  if (picture.empty()) picture = current_loader()(path);
  return picture;
}

}  // namespace cvocl
