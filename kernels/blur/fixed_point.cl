// OpenCV's 8-bit Gaussian, exactly: taps in 256ths, and one rounding at the end. `taps` runs from the centre
// outwards. With a RADIUS_Y of 0 it writes the 16-bit row sums for columns.cl. BINOMIAL taps are small enough
// for both directions to fit 16 bits.

#ifdef BINOMIAL
#define TAP(k) (RADIUS_X == 1 ? 2 - (k) : (k) == 0 ? 6 : (k) == 1 ? 4 : 1)
#define SHIFT (4 * RADIUS_X)
#define Sums Pairs
#define widen(pairs) (pairs)
#define narrow(sums) (unpair((sums) + (0x10001u << (SHIFT - 1))) >> SHIFT)
#else
#define TAP(k) taps[k]
#define Sums Ints
#define widen unpair
#define narrow(sums) (((sums) + 32768) >> 16)
#endif

INLINE Pairs sum_across(PARAMS, Tile tile, int dy) {
  Pairs sum = tile_pairs(tile, 0, dy) * (uint)TAP(0);
  UNROLL for (int k = 1; k <= RADIUS_X; ++k) sum += (tile_pairs(tile, -k, dy) + tile_pairs(tile, k, dy)) * (uint)TAP(k);
  return sum;
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Sums rows[ROWS + 2 * RADIUS_Y];
  UNROLL for (int row = 0; row < ROWS + 2 * RADIUS_Y; ++row) {
    rows[row] = widen(sum_across(ARGS, tile, row - RADIUS_Y));
    const int r = row - 2 * RADIUS_Y;
    if (r < 0) continue;
#if RADIUS_Y == 0
    write_bits(ARGS, lanes_origin().y + r, rows[r]);
#else
    const Sums* centre = rows + r + RADIUS_Y;
    Sums sum = centre[0] * (Sums)(TAP(0));
    UNROLL for (int k = 1; k <= RADIUS_Y; ++k) sum += (centre[-k] + centre[k]) * (Sums)(TAP(k));
    write_bits(ARGS, lanes_origin().y + r, narrow(sum));
#endif
  }
}
