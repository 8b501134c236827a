#pragma once

// Pieces from which filters build their stages.

#include <functional>

#include "core/stage.hpp"

namespace cvocl {

/// The point in kernels/points/NAME.cl.
PointStep point_step(const std::string& name, const Shape& output, std::vector<Argument> arguments = {},
                     Defines defines = {});

/// Both in turn, as one stage with the second's tolerance.
Stage then(Stage first, Stage second);

/// The luma, and any alpha.
Stage gray_stage(const Shape& input);

Stage depth_stage(const Shape& input, Depth depth);

/// `convertTo`, for a Mat or a UMat.
void convert_samples(cv::InputArray src, cv::OutputArray dst, int cv_depth, double scale = 1);

/// A stage that works on the luma: `bind` gets the gray shape.
Stage on_luma(const Shape& input, const std::function<Stage(const Shape& gray)>& bind);

/// `call` on the colour channels alone. Alpha passes through; `input` and the result have one size and depth.
OpenCvCall carrying_alpha(const Shape& input, OpenCvCall call);

/// `call` on a float copy with premultiplied alpha, which is then divided again and converted to `output`.
/// Samples keep the input's scale. kernels/lib/alpha.cl does the same. With no alpha, this is `call`.
OpenCvCall premultiplied(const Shape& input, Depth output, OpenCvCall call);

}  // namespace cvocl
