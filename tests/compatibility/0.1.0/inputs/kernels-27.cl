// A cartoon: flat colours with dark outlines.
// @param levels 4 2..32 Levels in each channel
// @param ink 3 0..20 Darkness of the lines
// @radius 1
float4 pixel(Image src, int2 xy, int levels, float ink) {
  float4 p = fetch(src, xy);
  float edge = distance(fetch(src, xy - 1).xyz, fetch(src, xy + 1).xyz);
  float3 flat = round(p.xyz * (levels - 1)) / (levels - 1);
  return (float4)(flat * (1 - ink * edge), p.w);
}
