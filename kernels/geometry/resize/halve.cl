// The mean of each 2x2 block.

#define RUN (SPAN < LONGEST_RUN ? 2 * SPAN : LONGEST_RUN)

INLINE OutPixel float_mean(InPixel a, InPixel b, InPixel c, InPixel d) {
#define WEIGHTED(p) premultiply_pixel(convert_float4(p))
  return to_out_pixel(unpremultiply_pixel((WEIGHTED(a) + WEIGHTED(b) + WEIGHTED(c) + WEIGHTED(d)) * 0.25f));
}

INLINE OutPixel mean(InPixel a, InPixel b, InPixel c, InPixel d) {
#if IN_BYTES == 4 || IN_CHANNELS % 2 == 0
  return float_mean(a, b, c, d);
#else
  return (a + b + c + d + 2) >> 2;
#endif
}

// An odd side may end in half a block, whose ties OpenCV rounds to even.
INLINE void halve_at_edge(PARAMS, int first, int y) {
  NO_UNROLL for (int x = first; x < min(first + SPAN, out_size.x); ++x) {
    const int2 from = 2 * (int2)(x, y);
    const int2 to = min(from + 1, in_size - 1);
    const InPixel a = read_pixel(ARGS, from.x, from.y);
    const InPixel b = read_pixel(ARGS, to.x, from.y);
    const InPixel c = read_pixel(ARGS, from.x, to.y);
    const InPixel d = read_pixel(ARGS, to.x, to.y);
    write_pixel(ARGS, x, y, to.x > from.x && to.y > from.y ? mean(a, b, c, d) : float_mean(a, b, c, d));
  }
}

KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;
  NO_UNROLL for (int y = origin.y; y < min(origin.y + ROWS, out_size.y); ++y) {
    if (2 * min(origin.x + SPAN, out_size.x) > in_size.x || 2 * y + 2 > in_size.y) {
      halve_at_edge(ARGS, origin.x, y);
      continue;
    }
    OutPixel means[SPAN];
    UNROLL for (int first = 0; first < 2 * SPAN; first += RUN) {
      // A second run may lie past the row's padding.
      const int x = 2 * origin.x + (first > 0 && 2 * origin.x + first < in_size.x ? first : 0);
      InPixel upper[RUN];
      InPixel lower[RUN];
      read_run(ARGS, x, 2 * y, RUN, upper);
      read_run(ARGS, x, 2 * y + 1, RUN, lower);
      UNROLL for (int i = 0; i < RUN; i += 2) means[(first + i) / 2] = mean(upper[i], upper[i + 1], lower[i], lower[i + 1]);
    }
    write_run(ARGS, origin.x, y, SPAN, means);
  }
}
