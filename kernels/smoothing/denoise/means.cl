// Non-local means. A work-item keeps a column of pixels in registers, and beside it a second column that slides
// through the search window, so that a shift costs it one load. It sums their squared differences over PATCH
// rows, and a patch's distance is then PATCH of those sums, side by side in local memory.
//
// Distances are integers, so that sliding loses nothing: a pixel's is its squared difference times `unit`.
// A patch weighs 2^(`decay` * (distance >> DROPPED_BITS)), or nothing from `cutoff` on.
//
// @argument global const float* planes
// @argument int2 padded
// @argument int2 margin
// @argument float unit
// @argument float decay
// @argument int cutoff

#define HALF_PATCH (PATCH / 2)
#define HALF_SEARCH (SEARCH / 2)
#define TALL (ROWS + PATCH - 1)
// The work-items at each end of a row of the group that only supply sums.
#define HELPERS ((HALF_PATCH + SPAN - 1) / SPAN)

// A GPU moves the sums of four rows in one access.
#define ROWS_TOGETHER (LANES == 1 && ROWS % 4 == 0 ? 4 : 1)
#define SUMS (ROWS * GROUP_X * LANES)
#define sum_index(column, r) (((r) / ROWS_TOGETHER * GROUP_X * LANES + (column)) * ROWS_TOGETHER + (r) % ROWS_TOGETHER)

typedef struct {
  Vector(float) of[COLOURS];
} Colours;

typedef struct {
  Colours total;
  Vector(float) weight;
} Output;

// Anything, for a row that no output needs.
INLINE void load_colours(PARAMS, int x, int y, Colours* colours) {
  global const float* first = planes + (size_t)min(y + margin.y, padded.y - 1) * (COLOURS * padded.x) + (x + margin.x);
  UNROLL for (int c = 0; c < COLOURS; ++c) colours->of[c] = load_vector(first + c * padded.x);
}

// The distance, plus the bits of ROUNDER. Squares of 8-bit differences are whole, so they need no rounding.
INLINE Vector(uint) distance_between(PARAMS, const Colours* a, const Colours* b) {
  Vector(float) square = IN_BYTES == 1 ? ROUNDER : 0;
  UNROLL for (int c = 0; c < COLOURS; ++c) square = mad(a->of[c] - b->of[c], a->of[c] - b->of[c], square);
  return Vector(as_uint)(IN_BYTES == 1 ? square : fmin(square * unit, (float)cutoff) + ROUNDER);
}

INLINE void sum_column(PARAMS, const Colours* own, const Colours* shifted, local int* sums) {
  Vector(uint) distances[TALL];
  Vector(uint) sum = -PATCH * as_uint(ROUNDER);
  UNROLL for (int r = 0; r < TALL; ++r) {
    distances[r] = distance_between(ARGS, own + r, shifted + r);
    sum += r < PATCH ? distances[r] : distances[r] - distances[r - PATCH];
    if (r >= PATCH - 1) store_vector(Vector(as_int)(sum), sums + sum_index(0, r - (PATCH - 1)));
  }
}

INLINE void add_shift(PARAMS, const Colours* shifted, local const int* sums, Output* outputs) {
  UNROLL for (int r = 0; r < ROWS; ++r) {
    Vector(int) distance = 0;
    UNROLL for (int k = -HALF_PATCH; k <= HALF_PATCH; ++k) distance += load_vector(sums + sum_index(k, r));
    const Vector(int) steps = distance >> DROPPED_BITS;
    const Vector(float) weight = steps < cutoff ? power_of_two(Vector(convert_float)(steps) * decay) : 0.0f;
    outputs[r].weight += weight;
    UNROLL for (int c = 0; c < COLOURS; ++c) {
      outputs[r].total.of[c] = mad(shifted[r + HALF_PATCH].of[c], weight, outputs[r].total.of[c]);
    }
  }
}

INLINE void write_means(PARAMS, int2 xy, const Output* output) {
  if (xy.x >= out_size.x || xy.y >= out_size.y) return;
  float means[COLOURS][LANES];
  UNROLL for (int c = 0; c < COLOURS; ++c) store_vector(output->total.of[c] / output->weight, means[c]);
  InPixel pixels[LANES];
  read_run(ARGS, xy.x, xy.y, LANES, pixels);
  UNROLL for (int i = 0; i < LANES; ++i) {
    pixels[i].xyz = to_out_pixel((float4)(means[0][i], means[1 % COLOURS][i], means[2 % COLOURS][i], 0)).xyz;
  }
  write_run(ARGS, xy.x, xy.y, LANES, pixels);
}

// The outputs from column `left` on. `sums` has room for two shifts, so that one barrier serves each.
INLINE void denoise_block(PARAMS, int left, local int* sums) {
  const int item = get_local_id(0);
  const int worker = min(max(item, HELPERS), GROUP_X - 1 - HELPERS);
  const int2 origin = (int2)(left + (item - HELPERS) * LANES, item_origin().y);
  const int x = min(origin.x, in_size.x + HALF_PATCH);
  const int top = origin.y - HALF_PATCH;
  Colours own[TALL];
  UNROLL for (int r = 0; r < TALL; ++r) load_colours(ARGS, x, top + r, own + r);
  Output outputs[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    outputs[r].weight = 0;
    UNROLL for (int c = 0; c < COLOURS; ++c) outputs[r].total.of[c] = 0;
  }

  int turn = 0;
  NO_UNROLL for (int dx = -HALF_SEARCH; dx <= HALF_SEARCH; ++dx) {
    Colours shifted[TALL];
    UNROLL for (int r = 1; r < TALL; ++r) load_colours(ARGS, x + dx, top - HALF_SEARCH + r - 1, shifted + r);
#if CPU
    NO_UNROLL
#else
    _Pragma("unroll 3")
#endif
    for (int dy = -HALF_SEARCH; dy <= HALF_SEARCH; ++dy) {
      UNROLL for (int r = 1; r < TALL; ++r) {
        UNROLL for (int c = 0; c < COLOURS; ++c) shifted[r - 1].of[c] = shifted[r].of[c];
      }
      load_colours(ARGS, x + dx, top + dy + TALL - 1, shifted + TALL - 1);
      turn ^= 1;
      sum_column(ARGS, own, shifted, sums + turn * SUMS + sum_index(item * LANES, 0));
      barrier(CLK_LOCAL_MEM_FENCE);
      add_shift(ARGS, shifted, sums + turn * SUMS + sum_index(worker * LANES, 0), outputs);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int r = 0; r < ROWS; ++r) {
    if (item == worker) write_means(ARGS, origin + (int2)(0, r), outputs + r);
  }
}

KERNEL pass(PARAMS) {
  local int sums[GROUP_Y][2 * SUMS] __attribute__((aligned(16)));
  NO_UNROLL for (int part = 0; part < SPAN / LANES; ++part) {
    denoise_block(ARGS, ((int)get_group_id(0) * SPAN + part * LANES) * (GROUP_X - 2 * HELPERS), sums[get_local_id(1)]);
  }
}
