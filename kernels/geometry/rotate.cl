// A bilinear affine warp on a background of zeros. As in cv::warpAffine, a source position is the sum of a
// column's and a row's part, each in 1/1024 of a pixel, rounded to 1/32. The order of the sum is OpenCV's too.
//
// @argument global const int2* column_parts
// @argument global const int2* row_parts

INLINE float4 add_corner(PARAMS, float4 sum, int x, int y, float weight) {
  if ((uint)x >= (uint)in_size.x || (uint)y >= (uint)in_size.y) return sum;
  const float4 p = premultiply_pixel(convert_float4(read_pixel(ARGS, x, y)));
  // An 8-bit product is exact, so it cannot matter whether mad() rounds it.
  return IN_BYTES == 1 && IN_CHANNELS % 2 == 1 ? mad(p, weight, sum) : sum + p * weight;
}

KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;
  NO_UNROLL for (int y = origin.y; y < min(origin.y + ROWS, out_size.y); ++y) {
    OutPixel pixels[SPAN];
    UNROLL for (int i = 0; i < SPAN; ++i) {
      const int2 position = (column_parts[min(origin.x + i, out_size.x - 1)] + row_parts[y] + 16) >> 5;
      const int2 at = position >> 5;
      const float2 t = convert_float2(position & 31) * (1.0f / 32);
      // OpenCV's 8-bit sums are in fixed point, whose ties round up.
      float4 sum = IN_BYTES == 1 && IN_CHANNELS % 2 == 1 ? 0x1p-11f : 0;
      sum = add_corner(ARGS, sum, at.x, at.y, (1 - t.x) * (1 - t.y));
      sum = add_corner(ARGS, sum, at.x + 1, at.y, t.x * (1 - t.y));
      sum = add_corner(ARGS, sum, at.x, at.y + 1, (1 - t.x) * t.y);
      sum = add_corner(ARGS, sum, at.x + 1, at.y + 1, t.x * t.y);
      pixels[i] = to_out_pixel(unpremultiply_pixel(sum));
    }
    write_run(ARGS, origin.x, y, SPAN, pixels);
  }
}
