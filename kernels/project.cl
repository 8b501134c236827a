// One more frame for `project`: the extreme so far, or a sum with what its additions have rounded away.
#if defined(PROJECT_SUM)
INLINE OutPixel POINT(InPixel p, Position at, float4 sum) {
  return sum + convert_float4(p);
}
#elif defined(PROJECT_ERROR)
INLINE OutPixel POINT(InPixel p, Position at, float4 error, float4 sum) {
  const float4 frame = convert_float4(p);
  const float4 total = sum + frame;
  const float4 taken = total - sum;
  return error + ((sum - (total - taken)) + (frame - taken));
}
#else
// A NaN never wins.
INLINE OutPixel POINT(InPixel p, Position at, InPixel extreme) {
#ifdef PROJECT_MAX
  return p > extreme ? p : extreme;
#else
  return p < extreme ? p : extreme;
#endif
}
#endif
