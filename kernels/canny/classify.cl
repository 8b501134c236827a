// Canny's first half, as OpenCV computes it: the L1 Sobel magnitude, thinned to its maxima along the gradient,
// as 0, WEAK or STRONG.

typedef struct {
  Ints x;
  Ints y;
  Ints magnitude;
} Gradient;

INLINE Ints sample_at(Tile tile, int dx, int dy) {
  return to_ints(tile_ordered(tile, dx, dy));
}

INLINE Ints rise_across(Tile tile, int dx, int dy) {
  return sample_at(tile, dx + 1, dy) - sample_at(tile, dx - 1, dy);
}

INLINE Ints smooth_across(Tile tile, int dx, int dy) {
  return sample_at(tile, dx - 1, dy) + 2 * sample_at(tile, dx, dy) + sample_at(tile, dx + 1, dy);
}

// Outside the image the magnitude is 0.
INLINE Gradient gradient_at(PARAMS, Tile tile, int dx, int dy) {
#define COLUMN_INSIDE(i) (uint)(lanes_origin().x + dx + i) < in_size.x ? -1 : 0
  Gradient g;
  g.x = rise_across(tile, dx, dy - 1) + 2 * rise_across(tile, dx, dy) + rise_across(tile, dx, dy + 1);
  g.y = smooth_across(tile, dx, dy + 1) - smooth_across(tile, dx, dy - 1);
  const int row_inside = (uint)(lanes_origin().y + dy) < in_size.y ? -1 : 0;
  g.magnitude = as_ints(abs(g.x) + abs(g.y)) & (Ints)(EACH_LANE(COLUMN_INSIDE)) & row_inside;
  return g;
}

// `around` is three rows of magnitudes, three to a row.
INLINE Ints classify(PARAMS, Gradient g, const Ints* around) {
  const Ints run = as_ints(abs(g.x));
  const Ints rise = as_ints(abs(g.y)) << 15;
  const Ints tan22 = run * 13573;
  // What the magnitude must exceed. On a plateau along an axis the first pixel wins.
  const Ints across = max(around[3], around[5] - 1);
  const Ints down = max(around[1], around[7] - 1);
  const Ints diagonal = (g.x ^ g.y) < 0 ? max(around[2], around[6]) : max(around[0], around[8]);
  const Ints rival = rise < tan22 ? across : rise > tan22 + (run << 16) ? down : diagonal;
  return g.magnitude > max(rival, (Ints)(low)) ? (g.magnitude > high ? (Ints)(STRONG) : (Ints)(WEAK)) : (Ints)(0);
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Ints magnitudes[3 * (ROWS + 2)];
  Gradient gradients[ROWS + 2];
  UNROLL for (int row = 0; row < ROWS + 2; ++row) {
    gradients[row] = gradient_at(ARGS, tile, 0, row - 1);
    UNROLL for (int k = 0; k < 3; ++k) magnitudes[3 * row + k] = gradient_at(ARGS, tile, k - 1, row - 1).magnitude;
    const int r = row - 2;
    if (r < 0) continue;
    write_bits(ARGS, lanes_origin().y + r, classify(ARGS, gradients[r + 1], magnitudes + 3 * r));
  }
}
