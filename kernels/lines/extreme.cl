// The least or, with GREATEST, the greatest value of a rectangle, in time that hardly grows with it.

#define WIDTH (2 * REACH_X + 1)
#define HEIGHT (2 * REACH_Y + 1)

// A NaN never wins.
INLINE Samples extreme(Samples a, Samples b) {
  const Samples winner = GREATEST ? most(a, b) : least(a, b);
  return IN_BYTES == 4 ? (b != b ? a : winner) : winner;
}

// Each sample of `line` is the extreme of `have` pixels from itself on. This is that of `want`, at most four times as many.
INLINE Samples widened(const InSample* line, int have, int want) {
  Samples result = lanes_at(line + (want - have) * IN_CHANNELS);
  UNROLL for (int k = 0; k < 3; ++k) {
    if (k * have < want - have) result = extreme(result, lanes_at(line + k * have * IN_CHANNELS));
  }
  return result;
}

#define WIDEST_PART (WIDTH > 64 ? 64 : WIDTH > 16 ? 16 : WIDTH > 4 ? 4 : 1)

// Down the image this is van Herk's method. The rows come in groups of HEIGHT, and a window is the end of one group and
// the start of the next. `ends` has the extremes from each row of the last group to its end, and `start` that of the
// present group so far, whose rows take the places that are no longer needed. Alpha goes through both unchanged.
KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  InSample line[LINE_SAMPLES] ALIGNED;
  InSample ends[HEIGHT][LINE_LENGTH(WIDEST_BLOCK * IN_CHANNELS)] ALIGNED;
  InSample start[WIDEST_BLOCK * IN_CHANNELS] ALIGNED;
  int place = 0;
  for (int y = block.top - 2 * REACH_Y; y < block.bottom; ++y, place = (place + 1) % HEIGHT) {
    read_line(ARGS, block, y + REACH_Y, line);
    UNROLL for (int have = 1; have < WIDEST_PART; have *= 4) {
      NO_UNROLL for (int i = 0; i < block.samples + (WIDTH - 4 * have) * IN_CHANNELS; i += LANES) {
        put(line + i, with_alpha_of(InSample, widened(line + i, have, 4 * have), lanes_at(line + i)));
      }
    }
    const bool completes = place == HEIGHT - 1;
    const InSample* before = place == 0 ? ends[0] : start;
    const InSample* end = completes ? start : ends[place + 1];
    OUTPUT_LINE(out, block, max(y, block.top));
    NO_UNROLL for (int i = 0; i < block.samples; i += LANES) {
      fetch_next(ARGS, block, y, i);
      const Samples across = widened(line + i, WIDEST_PART, WIDTH);
      put(ends[place] + i, with_alpha_of(InSample, across, lanes_at(line + i + REACH_X * IN_CHANNELS)));
      const Samples so_far = extreme(across, lanes_at(before + i));
      put(start + i, so_far);
      if (y < block.top) continue;
      const Samples whole = extreme(so_far, lanes_at(end + i));
      put(out + i, with_alpha_of(InSample, whole, lanes_at(ends[(place + HEIGHT - REACH_Y) % HEIGHT] + i)));
    }
    if (y >= block.top) finish_line(ARGS, block, y, out);
    if (!completes) continue;
    NO_UNROLL for (int i = 0; i < block.samples; i += LANES) {
      Samples from_here = lanes_at(ends[HEIGHT - 1] + i);
      _Pragma("unroll 4") for (int k = HEIGHT - 2; k > 0; --k) {
        const Samples own = lanes_at(ends[k] + i);
        from_here = extreme(from_here, own);
        put(ends[k] + i, with_alpha_of(InSample, from_here, own));
      }
    }
  }
}
