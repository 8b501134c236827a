// smoothing/bilateral.cl by lines. A line holds a plane of floats for each channel, its colours multiplied by
// `colour_scale`.
//
// @argument float colour_scale
// @argument float space_exponent

#define SIZE (2 * REACH_X + 1)
#define PLANE LINE_LENGTH(WIDEST_BLOCK + 2 * REACH_X)

// A polynomial for exp2(), good to 1 part in 10,000.
INLINE Reals weight_of(Reals exponent) {
  const Reals bounded = most(exponent, (Reals)(-100));
  const Reals whole = bounded + ROUNDER;
  const Reals f = bounded - (whole - ROUNDER);
  Reals fraction = multiply_add(f, (Reals)(0.05500893f), (Reals)(0.24221098f));
  fraction = multiply_add(multiply_add(fraction, f, (Reals)(0.69328293f)), f, (Reals)(1));
  return as(float, as(uint, fraction) + (as(uint, whole) << 23));
}

INLINE void split(PARAMS, const InSample* line, int count, float* restrict planes) {
  for (int x = 0; x < count; ++x) {
    const InSample* pixel = line + x * IN_CHANNELS;
    // A colour with a NaN or an infinity is at no distance from any other, so all of it counts as NaN.
    float wild = 0;
    UNROLL for (int c = 0; IN_BYTES == 4 && c < COLOURS; ++c) wild += pixel[c] * 0.0f;
    UNROLL for (int c = 0; c < IN_CHANNELS; ++c) planes[c * PLANE + x] = c < COLOURS ? (pixel[c] + wild) * colour_scale : pixel[c];
  }
}

KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  InSample line[LINE_SAMPLES] ALIGNED;
  LINES_OF(IN_CHANNELS * PLANE, float, window, SIZE);
  OutSample means[COLOURS][WIDEST_BLOCK] ALIGNED;
  int reaches[SIZE];
  NO_UNROLL for (int dy = -REACH_Y; dy <= REACH_Y; ++dy) {
    int reach = REACH_X;
    while (reach * reach + dy * dy > REACH_X * REACH_X) --reach;
    reaches[REACH_Y + dy] = reach;
  }
  for (int y = block.top - 2 * REACH_Y; y < block.bottom; ++y) {
    read_line(ARGS, block, y + REACH_Y, line);
    split(ARGS, line, block.width + 2 * REACH_X, advance(float, window, SIZE));
    if (y < block.top) continue;
    const float* own = window[REACH_Y] + REACH_X;
    NO_UNROLL for (int x = 0; x < block.width; x += LANES) {
      Reals centre[COLOURS], sums[COLOURS], weights = (Reals)(0);
      UNROLL for (int c = 0; c < COLOURS; ++c) {
        centre[c] = lanes_at(own + c * PLANE + x);
        sums[c] = (Reals)(0);
      }
      NO_UNROLL for (int dy = -REACH_Y; dy <= REACH_Y; ++dy) {
        const float* row = window[REACH_Y + dy] + REACH_X + x;
        const int reach = reaches[REACH_Y + dy];
        NO_UNROLL for (int dx = -reach; dx <= reach; ++dx) {
          Reals colour[COLOURS], distance;
          UNROLL for (int c = 0; c < COLOURS; ++c) {
            colour[c] = lanes_at(row + c * PLANE + dx);
            const Reals apart = as(float, as(int, colour[c] - centre[c]) & INT_MAX);
            distance = c == 0 ? apart : distance + apart;
          }
          const Reals weight = weight_of(multiply_add(-distance, distance, (Reals)((dx * dx + dy * dy) * space_exponent)));
          UNROLL for (int c = 0; c < COLOURS; ++c) sums[c] = multiply_add(colour[c], weight, sums[c]);
          weights += weight;
        }
      }
      const Reals scale = 1 / (weights * colour_scale);
      UNROLL for (int c = 0; c < COLOURS; ++c) put(means[c] + x, to_out_samples(sums[c] * scale));
    }
    OUTPUT_LINE(out, block, y);
    for (int x = 0; x < block.width; ++x) {
      UNROLL for (int c = 0; c < IN_CHANNELS; ++c) out[x * IN_CHANNELS + c] = c < COLOURS ? means[c % COLOURS][x] : (OutSample)own[c * PLANE + x];
    }
    finish_line(ARGS, block, y, out);
  }
}
