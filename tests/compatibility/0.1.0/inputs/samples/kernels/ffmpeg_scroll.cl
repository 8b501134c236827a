// Scrolls to the left by four pixels a frame, as written for FFmpeg's program_opencl.
__kernel void scroll(__write_only image2d_t dst, unsigned int index, __read_only image2d_t src) {
  const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  const int2 xy = (int2)(get_global_id(0), get_global_id(1));
  const int x = (xy.x + 4 * (index + 1)) % get_image_width(src);
  write_imagef(dst, xy, read_imagef(src, sampler, (int2)(x, xy.y)));
}
