// Every annotation, and both functions, of which `pixel` runs.
// @param x 0.5
// @param y 0.25
// @param zoom 1
// @radius 2
// @output gray
// @drag x y 2
// @wheel zoom
float4 color(float4 p) { return 0; }

float4 pixel(Image src, int2 xy, float x, float y, float zoom) {
  const float4 between = sample(src, convert_float2(xy) + (float2)(x, y) * zoom);
  return mix(between, fetch(src, xy - 2), (float)xy.x / src.size.x) + src.frame + src.time;
}
