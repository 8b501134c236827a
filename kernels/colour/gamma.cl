// Negative floats have no power, and stay as they are.
INLINE OutPixel POINT(InPixel p, Position at, float exponent) {
  const float4 unit = convert_float4(p) * (1 / IN_WHITE);
  const float4 raised = select(unit, exp2(log2(unit) * exponent), unit > 0);
  p.xyz = to_out_pixel(raised * OUT_WHITE).xyz;
  return p;
}
