// Darkens toward the corners.
// @param strength 0.8 0..1 How dark the corners become
// @param start 0.3 0..0.99 Where darkening begins, from the middle (0) to a corner (1)
// @radius 0
float4 pixel(Image src, int2 xy, float strength, float start) {
  const float2 middle = convert_float2(src.size) / 2;
  const float outward = length(convert_float2(xy) + 0.5f - middle) / length(middle);
  const float4 p = fetch(src, xy);
  return (float4)(p.xyz * (1 - strength * smoothstep(start, 1.0f, outward)), p.w);
}
