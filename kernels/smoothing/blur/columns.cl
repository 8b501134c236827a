// The second half of a wide separable blur. Each row of sums is read once and added to all the outputs that
// it belongs to. `taps` runs from the centre outwards to RADIUS.
//
// @argument constant float* taps

// 16-bit row sums are the fixed-point Gaussian's. Its totals have 24 bits, so floats hold them exactly, and
// centring them on zero frees one more bit, with which ties round up as OpenCV's do.
#if IN_BYTES == 2
#define START (0x1p-17f - 128)
#define finish(sum) nearest(sum, 128)
#else
#define START 0.0f
#define finish(sum) rounded_bits(unpremultiply(sum))
#endif

INLINE void add_row(PARAMS, int y, int row, bool reaches_all, Floats* sums) {
  const Floats samples = read_floats(ARGS, y);
  UNROLL for (int r = 0; r < ROWS; ++r) {
    const int k = abs(row - RADIUS - r);
    if (reaches_all || k <= RADIUS) sums[r] = mad(samples, (Floats)(taps[k]), sums[r]);
  }
}

KERNEL pass(PARAMS) {
  if (lanes_outside(ARGS)) return;
  const int top = lanes_origin().y - RADIUS;
  Floats sums[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) sums[r] = START;

  if (top >= 0 && top + ROWS + 2 * RADIUS <= in_size.y) {
    // The rows in the middle reach every output, and stay a loop when there are too many to unroll.
    const int middle_end = 2 * RADIUS + 1 > ROWS - 1 ? 2 * RADIUS + 1 : ROWS - 1;
    UNROLL for (int row = 0; row < ROWS - 1; ++row) add_row(ARGS, top + row, row, false, sums);
#if RADIUS <= 24 && !CPU
    UNROLL
#else
    _Pragma("unroll 8")
#endif
    for (int row = ROWS - 1; row < middle_end; ++row) add_row(ARGS, top + row, row, true, sums);
    UNROLL for (int row = middle_end; row < ROWS + 2 * RADIUS; ++row) add_row(ARGS, top + row, row, false, sums);
  } else {
    _Pragma("unroll 2") for (int row = 0; row < ROWS + 2 * RADIUS; ++row) {
      add_row(ARGS, reflect(top + row, in_size.y), row, false, sums);
    }
  }
  UNROLL for (int r = 0; r < ROWS; ++r) write_bits(ARGS, lanes_origin().y + r, finish(sums[r]));
}
