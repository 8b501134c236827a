INLINE OutPixel POINT(InPixel p, Position at, float gain, float offset) {
  p.xyz = to_out_pixel(fma(convert_float4(p), (float4)(gain), (float4)(offset))).xyz;
  return p;
}
