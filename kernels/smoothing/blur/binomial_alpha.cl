// The 3x3 and 5x5 Gaussians of an 8-bit image with alpha. Their taps are small integers, so the premultiplied
// sums stay integers until the division, which saves converting every sample of every window.

INLINE Ints weighted(Tile tile, int dx, int dy) {
  const Ints samples = to_ints(tile_ordered(tile, dx, dy));
  return with_alpha_of(samples * ALPHAS(samples), samples);
}

INLINE Ints binomial_sum(const Ints* v) {
  return RADIUS_X == 1 ? v[0] + 2 * v[1] + v[2] : v[0] + v[2 * RADIUS_X] + 4 * (v[1] + v[2 * RADIUS_X - 1]) + 6 * v[2];
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Ints rows[ROWS + 2 * RADIUS_Y];
  UNROLL for (int row = 0; row < ROWS + 2 * RADIUS_Y; ++row) {
    Ints window[2 * RADIUS_X + 1];
    UNROLL for (int k = 0; k <= 2 * RADIUS_X; ++k) window[k] = weighted(tile, k - RADIUS_X, row - RADIUS_Y);
    rows[row] = binomial_sum(window);
    const int r = row - 2 * RADIUS_Y;
    if (r < 0) continue;
    // The taps' total cancels in the colours.
    const Ints sums = binomial_sum(rows + r);
    const Floats totals = to_floats(sums);
    const Floats colours = totals * (1 / fmax(ALPHAS(totals), LEAST_ALPHA * (1 << 4 * RADIUS_X)));
    const Ints alphas = (sums + (1 << (4 * RADIUS_X - 1))) >> 4 * RADIUS_X;
    write_bits(ARGS, lanes_origin().y + r, with_alpha_of(nearest(colours, 0), alphas));
  }
}
