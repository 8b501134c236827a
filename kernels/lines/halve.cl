// The mean of each 2x2 block of integers with no alpha. Means are taken at every pixel, and every other one is kept.

#if IN_BYTES == 1
#define Sum ushort
#else
#define Sum uint
#endif
#define Sixteen JOIN(InSample, 16)
#define RUN (LANES * IN_CHANNELS)

// Sixteen pixels from 32.
INLINE void keep_every_other(const Sixteen* m, Sixteen* kept) {
#if IN_CHANNELS == 1
  kept[0] = (Sixteen)(m[0].even, m[1].even);
#else
  kept[0] = (Sixteen)(m[0].s012, m[0].s678, m[0].scde, m[1].s234, m[1].s89a, m[1].se);
  kept[1] = (Sixteen)(m[1].sf, m[2].s0, m[2].s456, m[2].sabc, m[3].s012, m[3].s678, m[3].scd);
  kept[2] = (Sixteen)(m[3].se, m[4].s234, m[4].s89a, m[4].sef, m[5].s0, m[5].s456, m[5].sabc);
#endif
}

KERNEL pass(PARAMS) {
  const Block block = own_block(out_size);
  InSample rows[2][LINE_LENGTH(2 * WIDEST_BLOCK * IN_CHANNELS)] ALIGNED;
  for (int y = block.top; y < block.bottom; ++y) {
    NO_UNROLL for (int r = 0; r < 2; ++r) read_pixels(ARGS, 2 * block.left, 2 * y + r, 2 * block.width, rows[r]);
    OUTPUT_LINE(out, block, y);
    NO_UNROLL for (int i = 0; i < block.samples; i += RUN) {
      Sixteen means[2 * RUN / 16], kept[RUN / 16];
      UNROLL for (int k = 0; k < 2 * RUN; k += LANES) {
        UNROLL for (int r = 0; r < 2 && k * IN_BYTES % 64 == 0; ++r) fetch_input(ARGS, 2 * block.left, 2 * y + 2 + r, 2 * i + k);
#define COLUMN(dx) to(Sum, lanes_at(rows[0] + 2 * i + k + dx)) + to(Sum, lanes_at(rows[1] + 2 * i + k + dx))
        put((InSample*)means + k, to(InSample, (COLUMN(0) + COLUMN(IN_CHANNELS) + (Sum)2) >> 2));
      }
      UNROLL for (int k = 0; k < RUN / 16; k += IN_CHANNELS) keep_every_other(means + 2 * k, kept + k);
      UNROLL for (int k = 0; k < RUN; k += LANES) {
        fetch_output(ARGS, block.left, y + 1, i + k);
        put(out + i + k, lanes_at((InSample*)kept + k));
      }
    }
    // An odd side may end in half a block, whose ties OpenCV rounds to even.
    const int whole_blocks = 2 * y + 1 < in_size.y ? in_size.x / 2 - block.left : 0;
    NO_UNROLL for (int i = whole_blocks * IN_CHANNELS; i < block.samples; ++i) {
      const int at = 2 * i - i % IN_CHANNELS;
      const int sum = rows[0][at] + rows[0][at + IN_CHANNELS] + rows[1][at] + rows[1][at + IN_CHANNELS];
      out[i] = (sum + 1 + (sum >> 2 & 1)) >> 2;
    }
    finish_line(ARGS, block, y, out);
  }
}
