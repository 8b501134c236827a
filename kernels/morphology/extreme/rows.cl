// The EXTREME over a window across.
#if CPU && !HAS_AFTER && SPAN % 16 == 0
// A CPU compares 16 samples in one instruction, which beats sharing comparisons between single ones.
INLINE void write_extremes(PARAMS, Tile tile, int2 origin, int r) {
  typedef JOIN(InSample, 16) Samples;
  const int16 channels = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) % IN_CHANNELS;
  global Samples* to = (global Samples*)(row_of(dst, dst_step, origin.y + r) + origin.x * (IN_CHANNELS * IN_BYTES));
  UNROLL for (int v = 0; v < SPAN * IN_CHANNELS / 16; ++v) {
    const Tile centre = tile + r * TILE_PITCH + 16 * v;
    const Samples own = vload16(0, centre);
    Samples extremes = own;
    NO_UNROLL for (int dx = 1; dx <= RADIUS_X; ++dx) {
      extremes = EXTREME(extremes, EXTREME(vload16(0, centre - dx * IN_CHANNELS), vload16(0, centre + dx * IN_CHANNELS)));
    }
    if (IN_CHANNELS % 2 == 0) {
      extremes = JOIN(convert_, JOIN(InSample, 16))(channels) == (InSample)(IN_CHANNELS - 1) ? own : extremes;
    }
    to[v] = extremes;
  }
}
#else
INLINE void write_extremes(PARAMS, Tile tile, int2 origin, int r) {
  int samples[SPAN][IN_CHANNELS];
  UNROLL for (int c = 0; c < IN_CHANNELS; ++c) {
#define AT(i) JOIN(as_, InNumber)(tile_bits(tile, ((i) - RADIUS_X) * IN_CHANNELS + c, r))
    InNumber extremes[SPAN];
    SHARED_WINDOWS(InNumber, EXTREME, AT, (2 * RADIUS_X + 1), SPAN, extremes, UNROLL)
    const bool alpha = IN_CHANNELS % 2 == 0 && c == IN_CHANNELS - 1;
    UNROLL for (int x = 0; x < SPAN; ++x) samples[x][c] = as_int(alpha ? AT(x + RADIUS_X) : extremes[x]);
  }
  OutPixel pixels[SPAN];
  UNROLL for (int x = 0; x < SPAN; ++x) pixels[x] = as_in_pixel(pixel_of(samples[x], IN_CHANNELS, IN_BYTES));
  write_run(ARGS, origin.x, origin.y + r, SPAN, pixels);
}
#endif

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;
  NO_UNROLL for (int r = 0; r < min(ROWS, out_size.y - origin.y); ++r) {
    write_extremes(ARGS, tile, origin, r);
  }
}
