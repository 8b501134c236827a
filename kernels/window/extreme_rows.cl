// The EXTREME over a window across.
KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;
  NO_UNROLL for (int r = 0; r < min(ROWS, out_size.y - origin.y); ++r) {
    int samples[SPAN][IN_CHANNELS];
    UNROLL for (int c = 0; c < IN_CHANNELS; ++c) {
#define AT(i) JOIN(as_, InNumber)(tile_bits(tile, ((i) - RADIUS_X) * IN_CHANNELS + c, r))
      InNumber extremes[SPAN];
      RUNNING_EXTREME(InNumber, AT, (2 * RADIUS_X + 1), SPAN, extremes, UNROLL)
      const bool alpha = IN_CHANNELS % 2 == 0 && c == IN_CHANNELS - 1;
      UNROLL for (int x = 0; x < SPAN; ++x) samples[x][c] = as_int(alpha ? AT(x + RADIUS_X) : extremes[x]);
    }
    OutPixel pixels[SPAN];
    UNROLL for (int x = 0; x < SPAN; ++x) pixels[x] = as_in_pixel(pixel_of(samples[x], IN_CHANNELS, IN_BYTES));
    write_run(ARGS, origin.x, origin.y + r, SPAN, pixels);
  }
}
