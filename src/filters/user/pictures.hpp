#pragma once

// The further pictures that a user's kernel takes as parameters.

#include <functional>
#include <map>
#include <mutex>
#include <opencv2/core/mat.hpp>
#include <string>

namespace cvocl {

/// Gives a file's pixels, in RGB order.
using PictureLoader = std::function<cv::Mat(const std::string& path)>;

/// The engine has no codecs, so a program lends it one, before it binds any chain.
void set_picture_loader(PictureLoader loader);

namespace user {

/// Decodes each file once, however many shapes and threads a stage is bound for.
class Pictures {
 public:
  cv::Mat load(const std::string& path);

 private:
  std::mutex mutex_;
  std::map<std::string, cv::Mat> loaded_;
};

}  // namespace user
}  // namespace cvocl
