// Non-local means. For each shift in the search window, a work-group slides a sum of squared differences down
// each of its columns, and a patch's distance is then PATCH of those sums, side by side in local memory.
//
// Distances are integers, so that sliding loses nothing: a pixel's is its squared difference times `unit`.
// A patch weighs 2^(`decay` * (distance >> DROPPED_BITS)), or nothing from `cutoff` on.

#if SPAN == 1
#define LANES 1
#define Vector(type) type
#define load_vector(from) (*(from))
#define store_vector(value, to) (*(to) = (value))
#else
#if SPAN > 16
#define LANES 16
#else
#define LANES SPAN
#endif
#define Vector(type) JOIN(type, LANES)
#define load_vector(from) Vector(vload)(0, from)
#define store_vector(value, to) Vector(vstore)(value, 0, to)
#endif

#define HALF_PATCH (PATCH / 2)
#define HALF_SEARCH (REACH - HALF_PATCH)
#define COLUMN_VECTORS (GROUP_X + (PATCH - 1 + LANES - 1) / LANES)
#define SUMS_PITCH (COLUMN_VECTORS * LANES)

// Colour `c` at a position in the image, or anything for one that no output needs.
INLINE Vector(float) colours_at(PARAMS, int c, int2 xy, int2 shift) {
  const int2 last = padded - (int2)(REACH + HALF_SEARCH + LANES, REACH + HALF_SEARCH + 1);
  const int2 at = min(xy, last) + REACH;
  global const float* unshifted = planes + ((size_t)c * padded.y + at.y) * padded.x + at.x;
  return load_vector(unshifted + (shift.y * padded.x + shift.x));
}

INLINE void sum_columns(PARAMS, int2 top, int2 shift, local int* sums) {
  Vector(int) distances[ROWS + PATCH - 1];
  Vector(int) sum = 0;
  UNROLL for (int r = 0; r < ROWS + PATCH - 1; ++r) {
    Vector(float) square = 0;
    UNROLL for (int c = 0; c < COLOURS; ++c) {
      const Vector(float) gap = colours_at(ARGS, c, top + (int2)(0, r), shift) - colours_at(ARGS, c, top + (int2)(0, r), 0);
      square = mad(gap, gap, square);
    }
    if (IN_BYTES > 1) square = fmin(square * unit, (float)cutoff);
    distances[r] = Vector(as_int)(square + ROUNDER) - as_int(ROUNDER);
    sum += distances[r];
    if (r < PATCH - 1) continue;
    store_vector(sum, sums + (r - (PATCH - 1)) * SUMS_PITCH);
    sum -= distances[r - (PATCH - 1)];
  }
}

// A cubic for the fraction of the power, good to 1 part in 10,000. CPU runtimes call a library for exp2().
INLINE Vector(float) weight_of(PARAMS, Vector(int) distance) {
  const Vector(int) steps = distance >> DROPPED_BITS;
  const Vector(float) power = (Vector(as_float)(steps | 0x4b000000) - 0x1p23f) * decay;
  const Vector(float) whole = power + ROUNDER;
  const Vector(float) f = power - (whole - ROUNDER);
  const Vector(float) fraction = mad(mad(mad(f, 0.05500893f, 0.24221098f), f, 0.69328293f), f, 1.0f);
  const Vector(float) weight = Vector(as_float)(Vector(as_int)(fraction) + (Vector(as_int)(whole) << 23));
  return steps < cutoff ? weight : 0.0f;
}

INLINE void write_means(PARAMS, int2 xy, const Vector(float) * totals, Vector(float) weights) {
  if (xy.x >= out_size.x || xy.y >= out_size.y) return;
  float means[COLOURS][LANES];
  UNROLL for (int c = 0; c < COLOURS; ++c) store_vector(totals[c] / weights, means[c]);
  InPixel pixels[LANES];
  read_run(ARGS, xy.x, xy.y, LANES, pixels);
  UNROLL for (int i = 0; i < LANES; ++i) {
    pixels[i].xyz = to_out_pixel((float4)(means[0][i], means[1 % COLOURS][i], means[2 % COLOURS][i], 0)).xyz;
  }
  write_run(ARGS, xy.x, xy.y, LANES, pixels);
}

// The block of GROUP_X * LANES columns that starts at `left`. `sums` is for this row of work-items.
INLINE void denoise_block(PARAMS, int left, local int* sums) {
  const int item = get_local_id(0);
  const int2 origin = (int2)(left + item * LANES, item_origin().y);
  Vector(float) totals[ROWS][COLOURS];
  Vector(float) weights[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    weights[r] = 0;
    UNROLL for (int c = 0; c < COLOURS; ++c) totals[r][c] = 0;
  }

  NO_UNROLL for (int i = 0; i < (2 * HALF_SEARCH + 1) * (2 * HALF_SEARCH + 1); ++i) {
    const int2 shift = (int2)(i % (2 * HALF_SEARCH + 1), i / (2 * HALF_SEARCH + 1)) - HALF_SEARCH;
    NO_UNROLL for (int column = item; column < COLUMN_VECTORS; column += GROUP_X) {
      sum_columns(ARGS, (int2)(left + column * LANES, origin.y) - HALF_PATCH, shift, sums + column * LANES);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int r = 0; r < ROWS; ++r) {
      Vector(int) distance = 0;
      UNROLL for (int k = 0; k < PATCH; ++k) distance += load_vector(sums + r * SUMS_PITCH + item * LANES + k);
      const Vector(float) weight = weight_of(ARGS, distance);
      weights[r] += weight;
      UNROLL for (int c = 0; c < COLOURS; ++c) totals[r][c] = mad(colours_at(ARGS, c, origin + (int2)(0, r), shift), weight, totals[r][c]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  UNROLL for (int r = 0; r < ROWS; ++r) write_means(ARGS, origin + (int2)(0, r), totals[r], weights[r]);
}

KERNEL pass(PARAMS) {
  local int sums[GROUP_Y][ROWS * SUMS_PITCH];
  NO_UNROLL for (int part = 0; part < SPAN / LANES; ++part) {
    denoise_block(ARGS, ((int)get_group_id(0) * SPAN + part * LANES) * GROUP_X, sums[get_local_id(1)]);
  }
}
