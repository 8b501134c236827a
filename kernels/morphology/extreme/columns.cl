// The EXTREME over a window of RADIUS down.

// Unrolling here and in rows.cl makes PoCL 3.1 compile a window of 255 in 30 s, not 3, and run it slower.
#if CPU
#define UNROLL_MIDDLE NO_UNROLL
#else
#define UNROLL_MIDDLE _Pragma("unroll 8")
#endif

KERNEL pass(PARAMS) {
  if (lanes_outside(ARGS)) return;
  const int first = lanes_origin().y;
#define AT(i) read_ordered(ARGS, replicate(first - RADIUS + (i), in_size.y))
  Ordered extremes[ROWS];
  SHARED_WINDOWS(Ordered, EXTREME, AT, (2 * RADIUS + 1), ROWS, extremes, UNROLL_MIDDLE)
  UNROLL for (int r = 0; r < ROWS; ++r) {
    write_bits(ARGS, first + r, with_alpha_of(bits_of(extremes[r]), bits_of(AT(r + RADIUS))));
  }
}
