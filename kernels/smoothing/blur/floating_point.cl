// A symmetric separable blur in floats. `taps` runs from the centre outwards. With a RADIUS_Y of 0 it writes
// the premultiplied row sums for columns.cl.
//
// @argument constant float* taps

#define SIZE (2 * RADIUS_X + 1)

INLINE Floats add_tap(PARAMS, Floats sum, Tile tile, int skipped, int k, int dy) {
  const Floats samples = premultiply(tile_floats(tile + skipped * IN_CHANNELS, k - RADIUS_X, dy));
  return mad(samples, (Floats)(taps[abs(skipped + k - RADIUS_X)]), sum);
}

INLINE Floats sum_across(PARAMS, Tile tile, int dy) {
  Floats sum = 0;
  const int looped = SIZE > 2 * TILE_STRIDE ? SIZE / TILE_STRIDE * TILE_STRIDE : 0;
  NO_UNROLL for (int skipped = 0; skipped < looped; skipped += TILE_STRIDE) {
    UNROLL for (int k = 0; k < TILE_STRIDE; ++k) sum = add_tap(ARGS, sum, tile, skipped, k, dy);
  }
  UNROLL for (int k = looped; k < SIZE; ++k) sum = add_tap(ARGS, sum, tile, 0, k, dy);
  return sum;
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Floats rows[ROWS + 2 * RADIUS_Y];
  UNROLL for (int row = 0; row < ROWS + 2 * RADIUS_Y; ++row) {
    rows[row] = sum_across(ARGS, tile, row - RADIUS_Y);
    const int r = row - 2 * RADIUS_Y;
    if (r < 0) continue;
#if RADIUS_Y == 0
    write_bits(ARGS, lanes_origin().y + r, as_ints(rows[r]));
#else
    Floats sum = rows[r] * taps[RADIUS_Y];
    UNROLL for (int k = 1 - RADIUS_Y; k <= RADIUS_Y; ++k) {
      sum = mad(rows[r + RADIUS_Y + k], (Floats)(taps[k < 0 ? -k : k]), sum);
    }
    write_bits(ARGS, lanes_origin().y + r, rounded_bits(unpremultiply(sum)));
#endif
  }
}
