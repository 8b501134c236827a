// Finds the first channel's extremes, leaving out NaN and infinities. They go into counts[0] and counts[1] as
// keys that only ever grow from zero: the maximum's, and the complement of the minimum's.
//
// @argument global uint* counts

// Orders floats as unsigned integers. points/stretch.cl undoes it.
INLINE uint key_of(float value) {
  return as_uint(value) ^ (as_int(value) < 0 ? 0xffffffff : 0x80000000);
}

KERNEL pass(PARAMS) {
  local uint keys[2];
  if (item_index() == 0) keys[0] = keys[1] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const int2 origin = item_origin();
  if (origin.x < in_size.x && origin.y < in_size.y) {
    InNumber most = IN_BYTES == 4 ? -FLT_MAX : 0;
    InNumber least = IN_BYTES == 4 ? FLT_MAX : IN_WHITE;
    for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); ++y) {
      InPixel pixels[SPAN];
      read_run(ARGS, origin.x, y, SPAN, pixels);
      UNROLL for (int i = 0; i < SPAN; ++i) {
        const bool counted = origin.x + i < in_size.x && (IN_BYTES < 4 || isfinite((float)pixels[i].x));
        most = counted ? greater(most, pixels[i].x) : most;
        least = counted ? lesser(least, pixels[i].x) : least;
      }
    }
    atomic_max(keys, key_of(most));
    atomic_max(keys + 1, ~key_of(least));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item_index() != 0) return;
  atomic_max(counts, keys[0]);
  atomic_max(counts + 1, keys[1]);
}
