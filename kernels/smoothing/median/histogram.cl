// Medians of 8-bit windows of RADIUS. Each work-item slides a histogram down a column (Huang's method), so a pixel
// costs two rows of the window. No point precedes this kernel: it reads single samples from `src`.

#define SIZE (2 * RADIUS + 1)
#define RANK (SIZE * SIZE / 2)

// Two 16-bit counts to a word. On a GPU the work-items' words interleave, so that each has a bank to itself.
typedef local uint* Histogram;
#define BIN_STRIDE (CPU ? 1 : GROUP_SIZE)

INLINE void clear(Histogram histogram) {
  for (int i = 0; i < 128; ++i) histogram[i * BIN_STRIDE] = 0;
}

INLINE void tally(Histogram histogram, uint bin, int change) {
  local uint* word = histogram + bin / 2 * BIN_STRIDE;
  const uint step = (uint)change << 16 * (bin % 2);
  // Nobody shares the word, but a GPU does not have to wait for an atomic to come back.
  if (CPU) {
    *word += step;
  } else {
    atomic_add(word, step);
  }
}

INLINE int count_in(Histogram histogram, uint bin) {
  return (histogram[bin / 2 * BIN_STRIDE] >> 16 * (bin % 2)) & 0xffff;
}

INLINE uint sample_at(PARAMS, int x, int y, int channel) {
  return row_of(src, src_step, replicate(y, in_size.y))[replicate(x, in_size.x) * IN_CHANNELS + channel];
}

// Returns the change in the number of samples below `median`.
INLINE int tally_row(PARAMS, Histogram histogram, int x, int y, int channel, int change, uint median) {
  int below = 0;
  _Pragma("unroll 8") for (int dx = -RADIUS; dx <= RADIUS; ++dx) {
    const uint sample = sample_at(ARGS, x + dx, y, channel);
    tally(histogram, sample, change);
    below += sample < median ? change : 0;
  }
  return below;
}

INLINE void column_medians(PARAMS, Histogram histogram, int x, int top, int rows, int channel, int* medians) {
  clear(histogram);
  uint median = sample_at(ARGS, x, top, channel);
  int below = 0;
  for (int dy = -RADIUS; dy < RADIUS; ++dy) below += tally_row(ARGS, histogram, x, top + dy, channel, 1, median);
  for (int r = 0; r < rows; ++r) {
    below += tally_row(ARGS, histogram, x, top + r + RADIUS, channel, 1, median);
    while (below > RANK) below -= count_in(histogram, --median);
    while (below + count_in(histogram, median) <= RANK) below += count_in(histogram, median++);
    medians[r] = median;
    below += tally_row(ARGS, histogram, x, top + r - RADIUS, channel, -1, median);
  }
}

KERNEL pass(PARAMS) {
  local uint memory[128 * GROUP_SIZE];
  const Histogram histogram = memory + item_index() * (CPU ? 128 : 1);
  const int2 origin = item_origin();
  const int rows = min(ROWS, out_size.y - origin.y);
  if (rows <= 0) return;
  NO_UNROLL for (int x = origin.x; x < min(origin.x + SPAN, out_size.x); ++x) {
    int medians[COLOURS][ROWS];
    NO_UNROLL for (int c = 0; c < COLOURS; ++c) column_medians(ARGS, histogram, x, origin.y, rows, c, medians[c]);
    for (int r = 0; r < rows; ++r) {
      const int alpha = as_int4(read_pixel(ARGS, x, origin.y + r)).w;
      write_pixel(ARGS, x, origin.y + r, as_in_pixel((int4)(medians[0][r], medians[1 % COLOURS][r], medians[2 % COLOURS][r], alpha)));
    }
  }
}
