// Sums the luma over each of SIDE x SIDE equal areas of the whole image. Lengths are in SIDEths of a pixel, so
// that the share of a pixel that an area covers is a whole number. Floats count as 16-bit samples.
//
// @argument global ulong* records
// @argument int parts

INLINE int covered(int pixel, int from, int to) {
  return max(min((pixel + 1) * SIDE, to) - max(pixel * SIDE, from), 0);
}

INLINE int whole_luma(InPixel p) {
#if IN_BYTES == 4
  const int4 samples = saturated_int4(p * 65535, 65535);
#else
  const int4 samples = p;
#endif
  return COLOURS == 1 ? samples.x : luma_of_int4(BGR ? samples.zyxw : samples);
}

KERNEL pass(PARAMS) {
  local ulong shares[GROUP_SIZE];
  const int2 size = in_size + (int2)(0, region.missing_rows);
  FOR_EACH_PART(part) {
    const int2 from = (int2)(part % SIDE, part / SIDE) * size - (int2)(0, region.first_row * SIDE);
    const int2 to = from + size;
    const int left = from.x / SIDE / SPAN * SPAN;
    const uint across = ((to.x + SIDE - 1) / SIDE - left + SPAN - 1) / SPAN;
    const int top = max(from.y / SIDE, region.own_top);
    const int end = min((to.y + SIDE - 1) / SIDE, min(region.own_end, in_size.y));
    ulong own = 0;
    for (uint run = item_index(); run < across * max(end - top, 0); run += GROUP_SIZE) {
      const int x = left + run % across * SPAN;
      const int y = top + run / across;
      InPixel pixels[SPAN];
      read_run(ARGS, x, y, SPAN, pixels);
      uint sum = 0;
      UNROLL for (int i = 0; i < SPAN; ++i) sum += covered(x + i, from.x, to.x) * whole_luma(pixels[i]);
      own += (ulong)sum * covered(y, from.y, to.y);
    }
    join_in_group(&own, shares, records + part);
  }
}
