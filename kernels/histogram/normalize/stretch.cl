// Stretches the first channel between the extremes that histogram/range.cl found. A flat image stays.
INLINE OutPixel POINT(InPixel p, Position at, global const uint* counts) {
  const int2 keys = (int2)(counts[0], ~counts[1]);
  const float2 extremes = as_float2(keys ^ (~(keys >> 31) | INT_MIN));
  const float stretched = (p.x - extremes.y) * (OUT_WHITE / (extremes.x - extremes.y));
  if (extremes.x > extremes.y) p.x = to_out_pixel((float4)(stretched)).x;
  return p;
}
