// The EXTREME (lesser or greater) of a small square window.
KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Ordered rows[ROWS + 2 * RADIUS_Y];
  UNROLL for (int row = 0; row < ROWS + 2 * RADIUS_Y; ++row) {
    rows[row] = tile_ordered(tile, -RADIUS_X, row - RADIUS_Y);
    UNROLL for (int dx = 1 - RADIUS_X; dx <= RADIUS_X; ++dx) {
      rows[row] = EXTREME(rows[row], tile_ordered(tile, dx, row - RADIUS_Y));
    }
    const int r = row - 2 * RADIUS_Y;
    if (r < 0) continue;
    Ordered extreme = rows[r];
    UNROLL for (int k = 1; k <= 2 * RADIUS_Y; ++k) extreme = EXTREME(extreme, rows[r + k]);
    write_bits(ARGS, lanes_origin().y + r, with_own_alpha(bits_of(extreme), tile, r));
  }
}
