INLINE OutPixel POINT(InPixel p, Position at, float amount) {
  p.xyz = to_out_pixel(convert_float4(p) * amount + (float)luma_of(p) * (1 - amount)).xyz;
  return p;
}
