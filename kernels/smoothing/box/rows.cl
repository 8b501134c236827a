// The premultiplied sums of a wide window across, in floats. A sliding sum would depend on where it started, so
// the work-group instead adds up the STRETCH pixels after every sample, and a window is a few of those sums.

#define SIZE (2 * RADIUS_X + 1)
#define STRETCH TILE_STRIDE
#define STRETCHES (SIZE / STRETCH)
#define STRETCH_ITEMS (STRETCH * IN_CHANNELS / SPAN)
#define SUMS_ACROSS (GROUP_X + (STRETCHES - 1) * STRETCH_ITEMS)

INLINE Floats sum_of(Tile tile, int first, int count, int dy) {
  Floats sum = premultiply(tile_floats(tile, first, dy));
  UNROLL for (int k = 1; k < count; ++k) sum += premultiply(tile_floats(tile, first + k, dy));
  return sum;
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  local Floats memory[GROUP_Y][ROWS][SUMS_ACROSS];
  const int item = get_local_id(0);
  NO_UNROLL for (int i = item; i < ROWS * SUMS_ACROSS; i += GROUP_X) {
    const int r = i / SUMS_ACROSS;
    const int column = i % SUMS_ACROSS;
    memory[get_local_id(1)][r][column] = sum_of(tile + (column - item) * SPAN, -RADIUS_X, STRETCH, r);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lanes_outside(ARGS)) return;
  UNROLL for (int r = 0; r < ROWS; ++r) {
    Floats sum = sum_of(tile, STRETCHES * STRETCH - RADIUS_X, SIZE % STRETCH, r);
    UNROLL for (int k = 0; k < STRETCHES; ++k) sum += memory[get_local_id(1)][r][item + k * STRETCH_ITEMS];
    write_bits(ARGS, lanes_origin().y + r, as_ints(sum));
  }
}
