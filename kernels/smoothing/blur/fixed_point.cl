// OpenCV's 8-bit Gaussian, exactly: taps in 256ths, and one rounding at the end. `taps` runs from the centre
// outwards. With a RADIUS_Y of 0 it writes the 16-bit row sums for columns.cl. BINOMIAL taps are small enough
// for both directions to fit 16 bits.
//
// @argument constant int* taps

#ifdef BINOMIAL
#define TAP(k) (RADIUS_X == 1 ? 2 - (k) : (k) == 0 ? 6 : (k) == 1 ? 4 : 1)
#define SHIFT (4 * RADIUS_X)
#define Sums Pairs
#define widen(pairs) (pairs)
#define write_sums(y, sums) write_pairs(ARGS, y, (((sums) + (0x10001u << (SHIFT - 1))) >> SHIFT) & 0x00ff00ffu)
#else
#define TAP(k) taps[k]
#define Sums Ints
#define widen unpair
#define write_sums(y, sums) write_bits(ARGS, y, ((sums) + 32768) >> 16)
#endif

INLINE Pairs weigh(PARAMS, Tile tile, int skipped, int k, int dy) {
  const int shift = skipped * IN_CHANNELS;
  return (tile_pairs(tile - shift, -k, dy) + tile_pairs(tile + shift, k, dy)) * (uint)TAP(skipped + k);
}

INLINE Pairs sum_across(PARAMS, Tile tile, int dy) {
  Pairs sum = tile_pairs(tile, 0, dy) * (uint)TAP(0);
  const int looped = RADIUS_X / TILE_STRIDE * TILE_STRIDE;
  NO_UNROLL for (int skipped = 0; skipped < looped; skipped += TILE_STRIDE) {
    UNROLL for (int k = 1; k <= TILE_STRIDE; ++k) sum += weigh(ARGS, tile, skipped, k, dy);
  }
  UNROLL for (int k = looped + 1; k <= RADIUS_X; ++k) sum += weigh(ARGS, tile, 0, k, dy);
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
    write_sums(lanes_origin().y + r, sum);
#endif
  }
}
