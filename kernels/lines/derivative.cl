// edges/derivative.cl by lines: sums down the window, and then across those sums.

#define SIZE (2 * REACH_X + 1)

#if IN_BYTES > 1
#define Number float
#elif SIZE > 5
#define Number int
#else
#define Number short
#endif
typedef Lanes(Number) Numbers;

#if defined(MAGNITUDE) || defined(SUM)
#define DERIVATIVES 2
#else
#define DERIVATIVES 1
#endif

// Skipping zero taps also keeps an infinite sample from turning its neighbours into NaN.
INLINE Numbers weigh(const Numbers* values, const int* taps) {
  Numbers sum = (Numbers)(0);
  UNROLL for (int k = 0; k < SIZE; ++k) {
    if (taps[k] != 0) sum += values[k] * (Number)taps[k];
  }
  return sum;
}

INLINE OutSamples combine(Numbers first, Numbers second) {
#ifdef MAGNITUDE
  // For bytes, a sum of squares is exact until far beyond white, and its root is nowhere near a tie.
  const Reals x = to(float, first), y = to(float, second);
  return to_out_samples(sqrt(x * x + y * y));
#else
  if (DERIVATIVES == 2) first += second;
#if IN_BYTES == 1
  first = most(first, (Numbers)(0));
  return to(uchar, least(first, (Numbers)(255)));
#else
  return to_out_samples(first);
#endif
#endif
}

KERNEL pass(PARAMS) {
  const int taps[2][SIZE] = {{DOWN}, {ACROSS}};
  const Block block = own_block(out_size);
  LINES(InSample, window, SIZE);
  Number sums[DERIVATIVES][LINE_SAMPLES] ALIGNED;
  for (int y = block.top - 2 * REACH_Y; y < block.bottom; ++y) {
    read_line(ARGS, block, y + REACH_Y, advance(InSample, window, SIZE));
    if (y < block.top) continue;
    Numbers values[SIZE];
    NO_UNROLL for (int i = 0; i < block.samples + 2 * REACH_X * IN_CHANNELS; i += LANES) {
      UNROLL for (int k = 0; k < SIZE; ++k) values[k] = to(Number, lanes_at(window[k] + i));
      UNROLL for (int d = 0; d < DERIVATIVES; ++d) put(sums[d] + i, weigh(values, taps[d]));
    }
    OUTPUT_LINE(out, block, y);
    NO_UNROLL for (int i = 0; i < block.samples; i += LANES) {
      fetch_next(ARGS, block, y, i);
      Numbers derivatives[DERIVATIVES];
      UNROLL for (int d = 0; d < DERIVATIVES; ++d) {
        UNROLL for (int k = 0; k < SIZE; ++k) values[k] = lanes_at(sums[d] + i + k * IN_CHANNELS);
        derivatives[d] = weigh(values, taps[1 - d]);
      }
      const OutSamples result = combine(derivatives[0], derivatives[DERIVATIVES - 1]);
      put(out + i, with_alpha_of(InSample, result, lanes_at(window[REACH_Y] + i + REACH_X * IN_CHANNELS)));
    }
    finish_line(ARGS, block, y, out);
  }
}
