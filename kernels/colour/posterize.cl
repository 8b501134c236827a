INLINE OutPixel POINT(InPixel p, Position at, float scale, float step) {
  p.xyz = to_out_pixel(rint(convert_float4(p) * scale) * step).xyz;
  return p;
}
