// Slides a window of RADIUS down the sums of sum_rows.cl, and writes the totals times `scale`. The arithmetic
// is in integers, so where a work-item starts makes no difference.
//
// @argument float scale

INLINE Ints row_sums(PARAMS, int y) {
  return to_ints(read_ordered(ARGS, BORDER(y, in_size.y)));
}

// A GPU reads several rows before it waits for the first.
#define BATCH (ROWS % 4 == 0 && !CPU ? 4 : 1)

KERNEL pass(PARAMS) {
  if (lanes_outside(ARGS)) return;
  const int first = lanes_origin().y;
  Ints sum = 0;
  _Pragma("unroll 8") for (int dy = -RADIUS; dy < RADIUS; ++dy) sum += row_sums(ARGS, first + dy);
  NO_UNROLL for (int y = first; y < min(first + ROWS, out_size.y); y += BATCH) {
    Ints entering[BATCH];
    Ints leaving[BATCH];
    UNROLL for (int b = 0; b < BATCH; ++b) {
      entering[b] = row_sums(ARGS, y + b + RADIUS);
      leaving[b] = row_sums(ARGS, y + b - RADIUS);
    }
    UNROLL for (int b = 0; b < BATCH; ++b) {
      sum += entering[b];
      write_bits(ARGS, y + b, rounded_bits(unpremultiply(to_floats(sum) * scale)));
      sum -= leaving[b];
    }
  }
}
