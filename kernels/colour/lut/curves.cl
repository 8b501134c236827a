// A 1D colour table with `last` + 1 entries. Everything but the pixel is in RGB order.
INLINE OutPixel POINT(InPixel p, Position at, global const float* table, int last, float4 scale, float4 offset) {
  const float4 position = fmin(fmax(convert_float4(BGR ? p.zyxw : p) * scale + offset, 0.0f), (float)last);
  const int4 cell = min(convert_int4(position), (int4)(last - 1));
  const int4 i = 3 * cell + (int4)(0, 1, 2, 0);
  const float4 below = (float4)(table[i.x], table[i.y], table[i.z], 0);
  const float4 above = (float4)(table[i.x + 3], table[i.y + 3], table[i.z + 3], 0);
  const float4 rgb = (below + (above - below) * (position - convert_float4(cell))) * OUT_WHITE;
  p.xyz = to_out_pixel(BGR ? rgb.zyxw : rgb).xyz;
  return p;
}
