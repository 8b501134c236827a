// Counts, extremes, sums and sums of squares of a pixel's VALUES: its channels or, with OF_LAPLACIAN, the
// Laplacian of its luma. Cell 0 counts pixels. NONZERO, COUNTS, RANGES, SUMS and SQUARES are the first cells of
// the rest, and 0 for what is not wanted.
//
// Integers are summed exactly. Floats count if they are finite, and their squares take a second round, CENTRED on
// the mean that the first left in `totals`, where nothing cancels. Its RANGES hold that centre and its scale.
//
// @argument global ulong* records
// @argument global ulong* totals if SECOND_ROUND
// @argument int parts

#ifdef SECOND_ROUND
#define CENTRED 1
#else
#define CENTRED 0
#endif

// A GPU's work-item has the loads of several rows under way together. A CPU would only take longer to compile them.
#define BLOCK_ROWS (CPU ? 1 : 4)

// No sum of floats overflows after this.
#define SUM_SCALE 0x1p-32f

#if IN_BYTES == 4
typedef float2 Sum;
typedef float2 Square;
#elif IN_BYTES == 2
typedef int Sum;
typedef ulong Square;
#else
typedef int Sum;
typedef uint Square;
#endif

// One value's sums over a block, for which narrow numbers do.
typedef struct {
  uint count;
  uint least;
  uint greatest;
  Sum sum;
  Square squares;
  float centre;
  float scale;
} Block;

#if IN_BYTES == 4
// Orders floats as unsigned integers.
INLINE uint order_of(float value) {
  return as_uint(value) ^ (as_int(value) < 0 ? 0xffffffff : 0x80000000);
}

INLINE void add_value(Block* block, float value) {
  const bool counts = (as_uint(value) & 0x7fffffff) < 0x7f800000;
  const float term = !counts ? 0 : CENTRED ? value * block->scale - block->centre : value * SUM_SCALE;
  block->count += counts;
  block->least = min(block->least, counts ? order_of(value) : UINT_MAX);
  block->greatest = max(block->greatest, counts ? order_of(value) : 0);
  block->sum = plus_real(block->sum, term);
  if (CENTRED) block->squares = plus_real(block->squares, term * term);
}
#define cell_of as_ulong
#else
INLINE void add_value(Block* block, int value) {
  block->least = min(block->least, (uint)value);
  block->greatest = max(block->greatest, (uint)value);
  block->sum += value;
  block->squares += IN_BYTES == 1 ? (Square)(value * value) : (Square)((long)value * value);
}
#define cell_of (ulong)
#endif

// The mean, and the power of two that brings it and all values near 1, so that their squares stay in range.
INLINE float2 centre_of(global const ulong* totals, int value) {
  const uint2 range = as_uint2(totals[RANGES + value]);
  // Either end's magnitude, if it is on its own side of zero.
  const uint exponent = clamp((max(range.x, range.y) >> 23) & 0xff, 32u, 252u);
  const float scale = as_float((254 - exponent) << 23);
  const float mean = as_float2(totals[SUMS + value]).x / fmax((float)totals[COUNTS + value], 1);
  return (float2)(mean * scale / SUM_SCALE, scale);
}

#if OF_LAPLACIAN
// Floats are scaled, so that their Laplacian is finite if they are.
INLINE InNumber scaled_luma(InPixel p) {
  return (COLOURS == 1 ? p.x : luma_of(p)) * (InNumber)(IN_BYTES == 4 ? 0.125f : 1);
}

INLINE void add_rows(PARAMS, Block* blocks, uint* nonzero, int x, int y, int rows, int columns) {
  InNumber luma[BLOCK_ROWS + 2][SPAN + 2];
  UNROLL for (int row = 0; row < rows + 2; ++row) {
    const int from = reflect(y + row - 1, in_size.y);
    InPixel pixels[SPAN];
    read_run(ARGS, x, from, SPAN, pixels);
    UNROLL for (int i = 0; i < SPAN; ++i) luma[row][i + 1] = scaled_luma(pixels[i]);
    if (row == 0 || row > rows) continue;
    luma[row][0] = scaled_luma(read_pixel(ARGS, reflect(x - 1, in_size.x), from));
    luma[row][SPAN + 1] = scaled_luma(read_pixel(ARGS, reflect(x + SPAN, in_size.x), from));
  }
  UNROLL for (int row = 1; row <= rows; ++row) {
    UNROLL for (int i = 1; i <= SPAN; ++i) {
      if (i > columns) continue;
      const InNumber own = luma[row][i];
      const InNumber left = luma[row][i - 1];
      const InNumber right = i == columns && i < SPAN ? left : luma[row][i + 1];
      // Differences of similar floats are exact.
      add_value(blocks, ((left - own) + (right - own)) + ((luma[row - 1][i] - own) + (luma[row + 1][i] - own)));
    }
  }
}
#else
INLINE void add_rows(PARAMS, Block* blocks, uint* nonzero, int x, int y, int rows, int columns) {
  UNROLL for (int row = 0; row < rows; ++row) {
    InPixel pixels[SPAN];
    read_run(ARGS, x, y + row, SPAN, pixels);
    UNROLL for (int i = 0; i < SPAN; ++i) {
      if (i >= columns) continue;
      const int4 bits = as_int4(pixels[i]);
      *nonzero += ((bits.x | bits.y | bits.z) & 0x7fffffff) != 0;
      UNROLL for (int c = 0; c < VALUES; ++c) add_value(blocks + c, JOIN(as_, InNumber)(channel_of(bits, c, VALUES)));
    }
  }
}
#endif

INLINE void add_cell(ulong* own, int first, int value, ulong cell) {
  if (first != 0) own[first + value] = joined(first + value, own[first + value], cell);
}

INLINE void add_block(PARAMS, ulong* own, const float2* centres, int x, int y, int rows, int columns) {
  Block blocks[VALUES];
  UNROLL for (int v = 0; v < VALUES; ++v) {
    blocks[v].count = blocks[v].greatest = 0;
    blocks[v].least = UINT_MAX;
    blocks[v].sum = 0;
    blocks[v].squares = 0;
    blocks[v].centre = centres[v].x;
    blocks[v].scale = centres[v].y;
  }
  uint nonzero = 0;
  if (rows == BLOCK_ROWS && columns == SPAN) {
    add_rows(ARGS, blocks, &nonzero, x, y, BLOCK_ROWS, SPAN);
  } else {
    NO_UNROLL for (int row = 0; row < rows; ++row) add_rows(ARGS, blocks, &nonzero, x, y + row, 1, columns);
  }
  own[0] += rows * columns;
  add_cell(own, NONZERO, 0, nonzero);
  UNROLL for (int v = 0; v < VALUES; ++v) {
    add_cell(own, COUNTS, v, blocks[v].count);
    add_cell(own, RANGES, v, CENTRED ? as_ulong(centres[v]) : as_ulong((uint2)(~blocks[v].least, blocks[v].greatest)));
    add_cell(own, SUMS, v, cell_of(blocks[v].sum));
    add_cell(own, SQUARES, v, cell_of(blocks[v].squares));
  }
}

KERNEL pass(PARAMS) {
  local ulong shares[CELLS * GROUP_SIZE];
  float2 centres[VALUES];
  UNROLL for (int v = 0; v < VALUES; ++v) {
#if CENTRED
    centres[v] = centre_of(totals, v);
#else
    centres[v] = 0;
#endif
  }
  const int end = min(region.own_end, in_size.y);
  const uint across = (uint)(in_size.x + SPAN - 1) / SPAN;
  const uint blocks = across * ((uint)(end - region.own_top + BLOCK_ROWS - 1) / BLOCK_ROWS);
  const uint share = (blocks + parts - 1) / parts;
  FOR_EACH_PART(part) {
    ulong own[CELLS] = {0};
    NO_UNROLL for (uint block = part * share + item_index(); block < min((part + 1) * share, blocks); block += GROUP_SIZE) {
      const int x = block % across * SPAN;
      const int y = region.own_top + block / across * BLOCK_ROWS;
      add_block(ARGS, own, centres, x, y, min(end - y, BLOCK_ROWS), min(in_size.x - x, SPAN));
    }
    join_in_group(own, shares, records + part * CELLS);
  }
}
