// Correlation with a square matrix, `weights`. A BLUR weighs by alpha; any other matrix leaves alpha alone.
//
// @argument constant float* weights

#define SIZE (2 * RADIUS_X + 1)

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Floats sums[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) sums[r] = 0;
#if SIZE <= 5
  UNROLL
#else
  NO_UNROLL
#endif
  for (int row = 0; row < ROWS + SIZE - 1; ++row) {
    UNROLL for (int k = 0; k < SIZE; ++k) {
      Floats samples = tile_floats(tile, k - RADIUS_X, row - RADIUS_Y);
      if (BLUR) samples = premultiply(samples);
      UNROLL for (int r = 0; r < ROWS; ++r) {
        if (row >= r && row - r < SIZE) sums[r] = mad(samples, (Floats)(weights[(row - r) * SIZE + k]), sums[r]);
      }
    }
  }
  UNROLL for (int r = 0; r < ROWS; ++r) {
    const Ints bits = BLUR ? saturated_bits(unpremultiply(sums[r])) : with_own_alpha(saturated_bits(sums[r]), tile, r);
    write_bits(ARGS, lanes_origin().y + r, bits);
  }
}
