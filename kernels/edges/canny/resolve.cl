// White for the edges, and for the undecided runs that are joined to them.
//
// @argument global uint2* planes
// @argument global uint* rims
// @argument global uint* parents
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;
  const int shift = origin.x % 32;
  const uint own = 0xffffffff >> (32 - SPAN) << shift;
  NO_UNROLL for (int y = origin.y; y < min(origin.y + ROWS, out_size.y); ++y) {
    const uint index = y * words_across(out_size) + origin.x / 32;
    const uint2 word = planes[index];
    uint edges = word.x;
    for (uint rest = word.y & own; rest != 0; rest ^= lowest_run(rest)) {
      if (settled_root_of(parents, node_of(index, word.y, rest)) == 0) edges |= lowest_run(rest);
    }
    edges >>= shift;
    OutPixel pixels[SPAN];
    UNROLL for (int i = 0; i < SPAN; ++i) pixels[i] = (edges >> i & 1) * 255;
    write_run(ARGS, origin.x, y, SPAN, pixels);
  }
}
