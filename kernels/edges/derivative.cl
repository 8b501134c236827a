// Sobel, Scharr and Laplacian of a gray image. The first derivative has the taps ACROSS and DOWN. With
// MAGNITUDE or SUM, it is combined with a second that has them the other way round.

#define SIZE (2 * RADIUS_X + 1)

#if IN_BYTES == 1
#define Numbers Ints
#define tile_numbers(tile, dx, dy) to_ints(tile_ordered(tile, dx, dy))
#else
#define Numbers Floats
#define tile_numbers tile_floats
#endif

// Skipping zero taps also keeps an infinite sample from turning its neighbours into NaN.
INLINE Numbers weigh(const Numbers* values, const int* taps) {
  Numbers sum = 0;
  bool empty = true;
  UNROLL for (int k = 0; k < SIZE; ++k) {
    if (taps[k] == 0) continue;
    sum = empty ? values[k] * (Numbers)(taps[k]) : sum + values[k] * (Numbers)(taps[k]);
    empty = false;
  }
  return sum;
}

INLINE Ints combine(Numbers first, Numbers second) {
#if defined(MAGNITUDE) && IN_BYTES == 1
#if SIZE > 5
  // These derivatives reach 163,200, whose square no int holds. From 255 on, the result is white anyway.
  first = min(max(first, (Ints)(-255)), (Ints)(255));
  second = min(max(second, (Ints)(-255)), (Ints)(255));
#endif
  // Below 255 a root is at least 16 units in the last place away from a tie, and sqrt() is good to 3.
  const Ints square = min(first * first + second * second, (Ints)(255 * 255));
  return nearest(sqrt(to_floats(square)), 0);
#elif defined(MAGNITUDE)
  return saturated_bits(sqrt(first * first + second * second));
#else
#ifdef SUM
  first += second;
#endif
#if IN_BYTES == 1
  // The bounds are vectors because Oclgrind gets the integer forms with a scalar wrong.
  return min(max(first, (Ints)(0)), (Ints)(255));
#else
  return saturated_bits(first);
#endif
#endif
}

KERNEL pass(PARAMS) {
  LOAD_TILE(tile);
  if (lanes_outside(ARGS)) return;
  const int across[SIZE] = {ACROSS};
  const int down[SIZE] = {DOWN};
  Numbers first[ROWS + SIZE - 1];
  Numbers second[ROWS + SIZE - 1];
  UNROLL for (int row = 0; row < ROWS + SIZE - 1; ++row) {
    Numbers samples[SIZE];
    UNROLL for (int k = 0; k < SIZE; ++k) samples[k] = tile_numbers(tile, k - RADIUS_X, row - RADIUS_Y);
    first[row] = weigh(samples, across);
    second[row] = weigh(samples, down);
    const int r = row - (SIZE - 1);
    if (r < 0) continue;
    const Ints bits = combine(weigh(first + r, down), weigh(second + r, across));
    write_bits(ARGS, lanes_origin().y + r, with_own_alpha(bits, tile, r));
  }
}
