// Canny's first half, as OpenCV computes it: the L1 Sobel magnitude, thinned to its maxima along the gradient,
// as 0, WEAK or STRONG. Floats hold every value exactly, and a GPU adds them twice as fast as integers.
//
// @argument float low
// @argument float high

typedef struct {
  Floats x;
  Floats y;
  Floats magnitude;
} Gradient;

INLINE Floats smooth_down(Tile tile, int dx, int dy) {
  return mad(tile_floats(tile, dx, dy), 2.0f, tile_floats(tile, dx, dy - 1) + tile_floats(tile, dx, dy + 1));
}

INLINE Floats rise_down(Tile tile, int dx, int dy) {
  return tile_floats(tile, dx, dy + 1) - tile_floats(tile, dx, dy - 1);
}

// Outside the image the magnitude is 0.
INLINE Gradient gradient_at(PARAMS, Tile tile, int dx, int dy) {
#define COLUMN_INSIDE(i) (uint)(lanes_origin().x + (dx + i)) < in_size.x ? 1.0f : 0.0f
  Gradient g;
  g.x = smooth_down(tile, dx + 1, dy) - smooth_down(tile, dx - 1, dy);
  g.y = mad(rise_down(tile, dx, dy), 2.0f, rise_down(tile, dx - 1, dy) + rise_down(tile, dx + 1, dy));
  g.magnitude = (fabs(g.x) + fabs(g.y)) * (Floats)(EACH_LANE(COLUMN_INSIDE));
  if (dy != 0) g.magnitude *= (uint)(lanes_origin().y + dy) < in_size.y ? 1.0f : 0.0f;
  return g;
}

// `around` is three rows of magnitudes, three to a row.
INLINE Ints classify(PARAMS, Gradient g, const Floats* around) {
  // The rise beyond 22.5 degrees, with OpenCV's 15-bit tangent. That of 67.5 degrees is 2 more.
  const Floats excess = mad(fabs(g.x), -13573 * 0x1p-15f, fabs(g.y));
  // What the magnitude must exceed. On a plateau along an axis the first pixel wins.
  const Floats across = fmax(around[3], around[5] - 1);
  const Floats down = fmax(around[1], around[7] - 1);
  const Floats diagonal = g.x * g.y < 0 ? fmax(around[2], around[6]) : fmax(around[0], around[8]);
  const Floats rival = excess < 0 ? across : excess > 2 * fabs(g.x) ? down : diagonal;
  return g.magnitude > fmax(rival, low) ? (g.magnitude > high ? (Ints)(STRONG) : (Ints)(WEAK)) : (Ints)(0);
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Floats magnitudes[3 * (ROWS + 2)];
  Gradient gradients[ROWS + 2];
  UNROLL for (int row = 0; row < ROWS + 2; ++row) {
    gradients[row] = gradient_at(ARGS, tile, 0, row - 1);
    UNROLL for (int k = 0; k < 3; ++k) magnitudes[3 * row + k] = gradient_at(ARGS, tile, k - 1, row - 1).magnitude;
    const int r = row - 2;
    if (r < 0) continue;
    write_bits(ARGS, lanes_origin().y + r, classify(ARGS, gradients[r + 1], magnitudes + 3 * r));
  }
}
