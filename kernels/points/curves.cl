// A 1D colour table with `last` + 1 entries. Everything but the pixel is in RGB order.
INLINE OutPixel POINT(InPixel p, Place at, global const float* table, int last, float4 scale, float4 offset) {
  const float3 position = fmin(fmax((convert_float4(BGR ? p.zyxw : p) * scale + offset).xyz, 0.0f), (float)last);
  const int3 cell = min(convert_int3(position), last - 1);
  const int3 i = 3 * cell + (int3)(0, 1, 2);
  const float3 below = (float3)(table[i.x], table[i.y], table[i.z]);
  const float3 above = (float3)(table[i.x + 3], table[i.y + 3], table[i.z + 3]);
  const float3 rgb = (below + (above - below) * (position - convert_float3(cell))) * OUT_WHITE;
  p.xyz = to_out_pixel((float4)(BGR ? rgb.zyx : rgb, 0)).xyz;
  return p;
}
