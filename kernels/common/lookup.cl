// Maps 8-bit samples through a table with a column for each output channel.
INLINE OutPixel POINT(InPixel p, Position at, global const uchar* table) {
  if (OUT_CHANNELS < 3) return (int4)((int3)(table[p.x]), p.w);
  return (int4)(table[3 * p.x], table[3 * p.y + 1], table[3 * p.z + 2], p.w);
}
