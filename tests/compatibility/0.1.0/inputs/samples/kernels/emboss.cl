// Shows the picture as a gray relief, lit from the top left.
// @param depth 0.5 0..10 Height of the relief
// @radius 1
// @output gray
float4 pixel(Image src, int2 xy, float depth) {
  float4 slope = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) slope += (dx + dy) * fetch(src, xy + (int2)(dx, dy));
  }
  return (float4)(0.5f + depth * slope.xyz, fetch(src, xy).w);
}
