// Paints in flat patches and keeps edges: each pixel takes the mean of the calmest of four squares around it.
// @param radius 4 1..8 Size of the patches
// @radius 8
float4 pixel(Image src, int2 xy, int radius) {
  const float count = (radius + 1) * (radius + 1);
  float3 calmest = 0;
  float least_variance = INFINITY;
  for (int corner = 0; corner < 4; ++corner) {
    const int2 toward = (int2)(corner % 2 * 2 - 1, corner / 2 * 2 - 1);
    float3 sum = 0;
    float3 squares = 0;
    for (int dy = 0; dy <= radius; ++dy) {
      for (int dx = 0; dx <= radius; ++dx) {
        const float3 colour = fetch(src, xy + toward * (int2)(dx, dy)).xyz;
        sum += colour;
        squares += colour * colour;
      }
    }
    const float3 mean = sum / count;
    const float3 variances = squares / count - mean * mean;
    const float variance = variances.x + variances.y + variances.z;
    if (variance < least_variance) {
      least_variance = variance;
      calmest = mean;
    }
  }
  return (float4)(calmest, fetch(src, xy).w);
}
