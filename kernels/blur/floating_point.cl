// A symmetric separable blur in floats. `taps` runs from the centre outwards. With a RADIUS_Y of 0 it writes
// the premultiplied row sums for columns.cl.

INLINE Floats weighted(Tile tile, int dx, int dy) {
  return premultiply(tile_floats(tile, dx, dy));
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Floats rows[ROWS + 2 * RADIUS_Y];
  UNROLL for (int row = 0; row < ROWS + 2 * RADIUS_Y; ++row) {
    const int dy = row - RADIUS_Y;
    rows[row] = weighted(tile, -RADIUS_X, dy) * taps[RADIUS_X];
    UNROLL for (int k = 1 - RADIUS_X; k <= RADIUS_X; ++k) {
      rows[row] = mad(weighted(tile, k, dy), (Floats)(taps[k < 0 ? -k : k]), rows[row]);
    }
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
