// A bilinear affine warp on a background of zeros. As in cv::warpAffine, a source position is the sum of a
// column's and a row's part, each in 1/1024 of a pixel, rounded to 1/32.

INLINE float4 weighted_pixel(PARAMS, int x, int y) {
  if ((uint)x >= (uint)in_size.x || (uint)y >= (uint)in_size.y) return 0;
  return premultiply_pixel(convert_float4(read_pixel(ARGS, x, y)));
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
      const float4 upper = weighted_pixel(ARGS, at.x, at.y) * (1 - t.x) + weighted_pixel(ARGS, at.x + 1, at.y) * t.x;
      const float4 lower = weighted_pixel(ARGS, at.x, at.y + 1) * (1 - t.x) + weighted_pixel(ARGS, at.x + 1, at.y + 1) * t.x;
      pixels[i] = to_out_pixel(unpremultiply_pixel(upper * (1 - t.y) + lower * t.y));
    }
    write_run(ARGS, origin.x, y, SPAN, pixels);
  }
}
