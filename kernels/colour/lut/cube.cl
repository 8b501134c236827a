// A 3D colour table with `last` + 1 entries a side, red varying fastest. Interpolation is tetrahedral: it walks
// from a cell's first corner to its last, along the axis with the largest fraction first.
INLINE OutPixel POINT(InPixel p, Position at, global const float4* table, int last, float4 scale, float4 offset) {
  const float4 position = fmin(fmax(convert_float4(BGR ? p.zyxw : p) * scale + offset, 0.0f), (float)last);
  const int4 cell = min(convert_int4(position), (int4)(last - 1));
  const float4 t = position - convert_float4(cell);
  const float most = fmax(fmax(t.x, t.y), t.z);
  const float least = fmin(fmin(t.x, t.y), t.z);
  const float middle = fmax(fmin(t.x, t.y), fmin(fmax(t.x, t.y), t.z));

  const int green = last + 1;
  const int blue = green * green;
  const int first = cell.x + cell.y * green + cell.z * blue;
  const int fourth = first + 1 + green + blue;
  const int second = first + (t.x == most ? 1 : t.y == most ? green : blue);
  const int third = fourth - (t.z == least ? blue : t.y == least ? green : 1);
  const float4 rgb = table[first] * (1 - most) + table[second] * (most - middle) + table[third] * (middle - least) +
                     table[fourth] * least;
  p.xyz = to_out_pixel((BGR ? rgb.zyxw : rgb) * OUT_WHITE).xyz;
  return p;
}
