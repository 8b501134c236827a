// Maps the first channel through the tables of the four nearest tiles, weighed by the distance to their centres.
INLINE OutPixel POINT(InPixel p, Position at, global const uchar* table, int tiles, float2 tiles_per_pixel) {
  const float2 position = convert_float2(at.xy) * tiles_per_pixel - 0.5f;
  const int2 before = convert_int2(position + 1) - 1;
  const float2 t = position - convert_float2(before);
  const int2 first = clamp(before, (int2)(0), (int2)(tiles - 1)) * (int2)(BINS, tiles * BINS);
  const int2 second = clamp(before + 1, (int2)(0), (int2)(tiles - 1)) * (int2)(BINS, tiles * BINS);
  global const Level* levels = (global const Level*)table + BIN_OF(p);
  const float upper = levels[first.y + first.x] * (1 - t.x) + levels[first.y + second.x] * t.x;
  const float lower = levels[second.y + first.x] * (1 - t.x) + levels[second.y + second.x] * t.x;
  p.x = SAMPLE_OF(nearest4((float4)(upper * (1 - t.y) + lower * t.y)).x);
  return p;
}
