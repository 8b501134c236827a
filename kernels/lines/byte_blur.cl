// OpenCV's Gaussian blur of bytes, which rounds only once. `taps` are in 256ths, from the centre outwards, so sums
// down fit 16 bits and totals fit a float's 24. The totals of 1 2 1 and 1 4 6 4 1, which are BINOMIAL, fit 16 bits too.
//
// @argument constant int* taps

#define SIZE (2 * REACH_X + 1)

typedef Lanes(ushort) Sums;

#ifdef BINOMIAL
#define Kept ushort
#define tap(k) (ushort)(REACH_X == 1 ? 2 - (k) : (k) == 0 ? 6 : (k) == 1 ? 4 : 1)
#define kept(sums) (sums)

INLINE OutSamples sum_across(const ushort* centre, const float* weights) {
  Sums total = lanes_at(centre) * tap(0) + (ushort)(1 << (4 * REACH_X - 1));
  UNROLL for (int k = 1; k <= REACH_X; ++k) total += (lanes_at(centre - k * IN_CHANNELS) + lanes_at(centre + k * IN_CHANNELS)) * tap(k);
  return to(uchar, total >> 4 * REACH_X);
}
#else
#define Kept float
#define tap(k) (ushort)taps[k]
#define kept(sums) to(float, to(int, sums))

INLINE OutSamples sum_across(const float* centre, const float* weights) {
  Reals total = multiply_add(lanes_at(centre), (Reals)(weights[0]), (Reals)(32768));
  _Pragma("unroll 16") for (int k = 1; k <= REACH_X; ++k) {
    total = multiply_add(lanes_at(centre - k * IN_CHANNELS) + lanes_at(centre + k * IN_CHANNELS), (Reals)(weights[k]), total);
  }
  return to(uchar, to(int, total) >> 16);
}
#endif

KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  LINES(uchar, window, SIZE);
  Kept sums[LINE_SAMPLES] ALIGNED;
  float weights[REACH_X + 1];
  for (int k = 0; k <= REACH_X; ++k) weights[k] = taps[k];
  for (int y = block.top - 2 * REACH_Y; y < block.bottom; ++y) {
    read_line(ARGS, block, y + REACH_Y, advance(uchar, window, SIZE));
    if (y < block.top) continue;
    NO_UNROLL for (int i = 0; i < block.samples + 2 * REACH_X * IN_CHANNELS; i += LANES) {
#define ROW(k) to(ushort, lanes_at(window[REACH_Y + k] + i))
      Sums sum = ROW(0) * tap(0);
      _Pragma("unroll 16") for (int k = 1; k <= REACH_Y; ++k) sum += (ROW(-k) + ROW(k)) * tap(k);
      put(sums + i, kept(sum));
    }
    OUTPUT_LINE(out, block, y);
    NO_UNROLL for (int i = 0; i < block.samples; i += LANES) {
      fetch_next(ARGS, block, y, i);
      put(out + i, sum_across(sums + i + REACH_X * IN_CHANNELS, weights));
    }
    finish_line(ARGS, block, y, out);
  }
}
