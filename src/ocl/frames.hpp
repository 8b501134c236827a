#pragma once

// Frames are host images that are laid out as a device's are, so that one which shares the host's memory can
// work on them in place. They start on a page and own whole pages, and their rows are padded.

#include <opencv2/core/mat.hpp>

#include "core/shape.hpp"

namespace cvocl::ocl {

/// What the guides of Intel and AMD ask of memory that is not to be copied: its start, and its size.
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kCacheLineBytes = 64;

/// Like any Mat, it gets plain memory if it is created again with another size or type.
cv::Mat new_frame(const Shape& shape);
/// In whole pages that the caller keeps, of at least padded_bytes(shape).
cv::Mat frame_in(void* pages, const Shape& shape);

/// True also of some of a frame's rows, but not of some of its columns.
bool is_frame(const cv::Mat& image);

/// A header for some rows of any image, which knows of no parent and keeps no memory alive.
cv::Mat bare_rows(const cv::Mat& image, cv::Range rows);

/// The bytes of an image whose rows lie as a device's do and hold nothing else, or else 0. That is true of a
/// frame, and of an image that needs no padding. The gaps of a view are its parent's pixels.
std::size_t bytes_as_on_device(const cv::Mat& image);

}  // namespace cvocl::ocl
