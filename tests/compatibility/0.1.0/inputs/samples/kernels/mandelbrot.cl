// The Mandelbrot set. It takes only its size from the input, so try test:1920x1080.
// @param cx -0.6 -2..2 The real part at the middle
// @param cy 0 -2..2 The imaginary part at the middle
// @param zoom 1 0.25..100000 Magnification
// @param iterations 1000 1..100000 Steps after which a point counts as inside
// @drag cx cy 2.5
// @wheel zoom
// @radius 0
float4 pixel(Image src, int2 xy, float cx, float cy, float zoom, int iterations) {
  const float pixel_size = 2.5f / (zoom * src.size.y);
  const float2 c = (float2)(cx, cy) + (convert_float2(xy) - convert_float2(src.size - 1) / 2) * pixel_size;
  float x = 0;
  float y = 0;
  int steps = 0;
  for (; steps < iterations && x * x + y * y <= 4; ++steps) {
    const float next_x = x * x - y * y + c.x;
    y = 2 * x * y + c.y;
    x = next_x;
  }
  if (steps == iterations) return (float4)(0, 0, 0, 1);
  const float3 phase = sqrt((float)steps) * 0.6f + (float3)(2.2f, 2.8f, 3.5f);
  return (float4)(0.5f + 0.5f * cos(phase), 1);
}
