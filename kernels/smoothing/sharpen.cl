// An unsharp mask. The blurred pixel may be float, but has the original's scale.
INLINE OutPixel POINT(InPixel blurred, Position at, OutPixel original, float amount) {
  const float4 p = convert_float4(original);
  return (OutPixel)(to_out_pixel(p + amount * (p - convert_float4(blurred))).xyz, original.w);
}
