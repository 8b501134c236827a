// Sums of integer samples over a window across, weighted by alpha. The window slides along a work-item's run.

INLINE int weighted(Tile tile, int x, int channel, int dy) {
  const int sample = tile_bits(tile, x * IN_CHANNELS + channel, dy);
  const bool covered = IN_CHANNELS % 2 == 0 && channel < IN_CHANNELS - 1;
  return covered ? sample * tile_bits(tile, x * IN_CHANNELS + IN_CHANNELS - 1, dy) : sample;
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;
  NO_UNROLL for (int r = 0; r < min(ROWS, out_size.y - origin.y); ++r) {
    int sums[4] = {0, 0, 0, 0};
    OutPixel pixels[SPAN];
    UNROLL for (int x = -2 * RADIUS_X; x < SPAN; ++x) {
      UNROLL for (int c = 0; c < IN_CHANNELS; ++c) {
        sums[c] += weighted(tile, x + RADIUS_X, c, r);
        if (x > 0) sums[c] -= weighted(tile, x - RADIUS_X - 1, c, r);
      }
      if (x >= 0) pixels[x] = JOIN(convert_, OutPixel)(pixel_of(sums, IN_CHANNELS, IN_BYTES));
    }
    write_run(ARGS, origin.x, origin.y + r, SPAN, pixels);
  }
}
