// A symmetric separable blur in floats, weighted by alpha. `taps` runs from the centre outwards.
//
// @argument constant float* taps

#define SIZE (2 * REACH_X + 1)

#if IN_CHANNELS == 2
#define ALPHAS(v) (v).s1133557799bbddff
#else
#define ALPHAS(v) (v).s33337777bbbbffff
#endif

KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  const int count = block.samples + 2 * REACH_X * IN_CHANNELS;
  InSample line[LINE_SAMPLES] ALIGNED;
  LINES(float, window, SIZE);
  float sums[LINE_SAMPLES] ALIGNED;
  for (int y = block.top - 2 * REACH_Y; y < block.bottom; ++y) {
    read_line(ARGS, block, y + REACH_Y, line);
    float* newest = advance(float, window, SIZE);
    NO_UNROLL for (int i = 0; i < count; i += LANES) {
      const Reals v = to(float, lanes_at(line + i));
      put(newest + i, IN_HAS_ALPHA ? with_alpha_of(float, v * ALPHAS(v), v) : v);
    }
    if (y < block.top) continue;
    NO_UNROLL for (int i = 0; i < count; i += LANES) {
      Reals sum = (Reals)(0);
      _Pragma("unroll 16") for (int k = 0; k < SIZE; ++k) {
        sum = multiply_add(lanes_at(window[k] + i), (Reals)(taps[most(k - REACH_Y, REACH_Y - k)]), sum);
      }
      put(sums + i, sum);
    }
    OUTPUT_LINE(out, block, y);
    NO_UNROLL for (int i = 0; i < block.samples; i += LANES) {
      fetch_next(ARGS, block, y, i);
      Reals sum = (Reals)(0);
      _Pragma("unroll 16") for (int k = 0; k < SIZE; ++k) {
        sum = multiply_add(lanes_at(sums + i + k * IN_CHANNELS), (Reals)(taps[most(k - REACH_X, REACH_X - k)]), sum);
      }
      if (IN_HAS_ALPHA) sum = with_alpha_of(float, sum * (1 / most(ALPHAS(sum), (Reals)(LEAST_ALPHA))), sum);
      put(out + i, to_out_samples(sum));
    }
    finish_line(ARGS, block, y, out);
  }
}
