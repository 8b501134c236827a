// @radius 1
float4 pixel(Image src, int2 xy) {
  float4 sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) sum += fetch(src, xy + (int2)(dx, dy));
  }
  return sum / 9;
}
