// Adds the first channel of each of `tiles` tiles to its histogram. A job is `band_rows` rows of one tile.
// Tiles that reach past the image see it reflected.
//
// @argument global uint* counts
// @argument int tiles
// @argument int band_rows
// @argument int2 tile_size

#define IN_LOCAL_MEMORY (BINS == 256)
// Neighbouring pixels are alike, so neighbouring work-items count into different copies.
#define COPIES 8

#if IN_LOCAL_MEMORY
typedef local uint* Counters;
#else
typedef global uint* Counters;
#endif

// Counts `bins[from]` to `bins[to - 1]`.
INLINE void count_run(Counters counters, const int* bins, int length, int from, int to) {
  uint repeats = 0;
  UNROLL for (int i = 0; i < length; ++i) {
    if (i < from || i >= to) continue;
#if !IN_LOCAL_MEMORY
    // A flat area would otherwise queue up on one global counter, pixel by pixel.
    ++repeats;
    if (i + 1 < length && i + 1 < to && bins[i + 1] == bins[i]) continue;
    atomic_add(counters + bins[i], repeats);
    repeats = 0;
#elif GROUP_SIZE == 1
    ++counters[bins[i] * COPIES + i % COPIES];
#else
    atomic_inc(counters + bins[i] * COPIES + item_index() % COPIES);
#endif
  }
}

INLINE void count_area(PARAMS, Counters counters, int2 first, int2 end) {
  const int inner_end = min(end.x, in_size.x);
  const int left = first.x / SPAN * SPAN;
  const uint runs = first.x < inner_end ? (inner_end - left + SPAN - 1) / SPAN : 0;
  for (uint run = item_index(); run < runs * (end.y - first.y); run += GROUP_SIZE) {
    const int x = left + run % runs * SPAN;
    InPixel pixels[SPAN];
    read_run(ARGS, x, reflect(first.y + run / runs, in_size.y), SPAN, pixels);
    int bins[SPAN];
    UNROLL for (int i = 0; i < SPAN; ++i) bins[i] = BIN_OF(pixels[i]);
    if (x >= first.x && x + SPAN <= inner_end) {
      count_run(counters, bins, SPAN, 0, SPAN);
    } else {
      count_run(counters, bins, SPAN, first.x - x, inner_end - x);
    }
  }
  for (int y = first.y + item_index(); y < end.y; y += GROUP_SIZE) {
    for (int x = max(first.x, in_size.x); x < end.x; ++x) {
      const InPixel p = read_pixel(ARGS, reflect(x, in_size.x), reflect(y, in_size.y));
      const int bin = BIN_OF(p);
      count_run(counters, &bin, 1, 0, 1);
    }
  }
}

KERNEL pass(PARAMS) {
#if IN_LOCAL_MEMORY
  local uint copies[BINS * COPIES];
#endif
  const int bands = (tile_size.y + band_rows - 1) / band_rows;
  FOR_EACH_JOB(job, tiles * tiles * bands) {
    const int tile = job / bands;
    const int2 corner = (int2)(tile % tiles, tile / tiles) * tile_size;
    const int2 first = corner + (int2)(0, job % bands * band_rows);
    const int2 end = min(first + (int2)(tile_size.x, band_rows), corner + tile_size);
    global uint* histogram = counts + tile * BINS;
#if IN_LOCAL_MEMORY
    for (int i = item_index(); i < BINS * COPIES; i += GROUP_SIZE) copies[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    count_area(ARGS, copies, first, end);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = item_index(); bin < BINS; bin += GROUP_SIZE) {
      uint sum = 0;
      UNROLL for (int copy = 0; copy < COPIES; ++copy) sum += copies[bin * COPIES + (bin + copy) % COPIES];
      if (sum != 0) atomic_add(histogram + bin, sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    count_area(ARGS, histogram, first, end);
#endif
  }
}
