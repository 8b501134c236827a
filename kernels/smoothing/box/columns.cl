// Adds box_rows.cl's sums over a window of RADIUS down, and writes the totals times `scale`. A BAND of rows shares
// its partial sums. Bands are counted from the top of the whole image, so that neither strips nor tiling change
// the order of the additions. This kernel's `rows` counts bands.
//
// @argument float scale

#define add(a, b) ((a) + (b))

KERNEL pass(PARAMS) {
  if (lanes_outside(ARGS)) return;
  NO_UNROLL for (int band = 0; band < ROWS; ++band) {
    const int first = (lanes_origin().y + band) * BAND - region.first_row % BAND;
    if (first >= out_size.y) return;
    Floats sums[BAND];
    if (first >= RADIUS && first + BAND + RADIUS <= in_size.y) {
#define AT(i) read_floats(ARGS, first - RADIUS + (i))
      SHARED_WINDOWS(Floats, add, AT, (2 * RADIUS + 1), BAND, sums, _Pragma("unroll 8"))
    } else {
#define REFLECTED_AT(i) read_floats(ARGS, reflect(first - RADIUS + (i), in_size.y))
      SHARED_WINDOWS(Floats, add, REFLECTED_AT, (2 * RADIUS + 1), BAND, sums, _Pragma("unroll 8"))
    }
    UNROLL for (int r = 0; r < BAND; ++r) {
      if (first + r >= 0) write_bits(ARGS, first + r, rounded_bits(unpremultiply(sums[r] * scale)));
    }
  }
}
