// Reduces each channel to a few levels.
// @param levels 4 2..32 Levels in each channel
float4 color(float4 p, int levels) {
  return (float4)(round(p.xyz * (levels - 1)) / (levels - 1), p.w);
}
