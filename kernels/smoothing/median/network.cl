// Medians of small windows, by the comparison network that the host generates for ROWS windows one above the
// other. MEDIAN_NETWORK reads TAP(dx, dy) and sets `medians`.
KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  Ordered results[ROWS];
#if CPU
#define Value Ordered
#define TAP(dx, dy) tile_ordered(tile, dx, dy)
  Value* medians = results;
  MEDIAN_NETWORK
#else
  // One lane at a time, because a network needs most of a GPU's registers.
#define Value OrderedSample
#define TAP(dx, dy) tile[(dy) * TILE_PITCH + (dx) * IN_CHANNELS + lane]
#define SHIFTED(i) i + 1 < ITEM_SAMPLES ? held[(i + 1) % SPAN] : medians[r]
#define HELD(i) LANE(results[r], i)
  UNROLL for (int r = 0; r < ROWS; ++r) results[r] = 0;
  NO_UNROLL for (int lane = 0; lane < ITEM_SAMPLES; ++lane) {
    Value medians[ROWS];
    if (IN_HAS_ALPHA && lane % IN_CHANNELS == IN_CHANNELS - 1) {
      UNROLL for (int r = 0; r < ROWS; ++r) medians[r] = 0;
    } else {
      MEDIAN_NETWORK
    }
    UNROLL for (int r = 0; r < ROWS; ++r) {
      const Value held[SPAN] = {EACH_LANE(HELD)};
      results[r] = (Ordered)(EACH_LANE(SHIFTED));
    }
  }
#endif
  UNROLL for (int r = 0; r < ROWS; ++r) write_bits(ARGS, lanes_origin().y + r, with_own_alpha(bits_of(results[r]), tile, r));
}
