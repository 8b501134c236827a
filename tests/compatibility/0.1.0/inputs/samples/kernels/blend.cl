// Lays a second picture over the first, stretched to its size.
// @param other The picture on top
// @param amount 0.5 0..1 Its opacity
// @radius 0
float4 pixel(Image src, int2 xy, Image other, float amount) {
  const float2 scale = convert_float2(other.size) / convert_float2(src.size);
  const float4 top = sample(other, (convert_float2(xy) + 0.5f) * scale - 0.5f);
  const float4 p = fetch(src, xy);
  return (float4)(mix(p.xyz, top.xyz, amount * top.w), p.w);
}
