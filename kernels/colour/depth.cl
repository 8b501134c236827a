// Changes the depth, keeping white white.
INLINE OutPixel POINT(InPixel p, Position at, float scale) {
  return to_out_pixel(convert_float4(p) * scale);
}
