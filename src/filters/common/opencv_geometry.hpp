#pragma once

// OpenCV 5 has moved the matrices of warps, and moments, to a module of their own.

#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry/2d.hpp>
#endif
