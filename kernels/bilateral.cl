// OpenCV's bilateral filter: a disc of RADIUS, with colour distance as the sum of absolute differences.
// Local memory holds a plane of floats for each colour, multiplied by `colour_scale`, so that a weight is
// exp2(space_exponent * r^2 - distance^2).

#define COLOURS (IN_CHANNELS < 3 ? 1 : 3)
#define PLANE_COLUMNS (GROUP_X * SPAN + 2 * RADIUS)
#define PLANE_PITCH ((PLANE_COLUMNS + 3) / 4 * 4)
#define PLANE_ROWS (GROUP_Y * ROWS + 2 * RADIUS)
#define PLANE (PLANE_ROWS * PLANE_PITCH)

// A CPU takes eight pixels at a time, and its runtimes call a library for every exponential.
#if CPU && SPAN >= 8
#define WIDTH 8
#define Value float8

INLINE Value value_at(local const float* row, int x) {
  return vload8(0, row + x);
}

INLINE void store_value(Value value, float* to) {
  vstore8(value, 0, to);
}

INLINE Value power_of_two(Value exponent) {
  const Value bounded = fmax(exponent, -100.0f);
  const Value shifted = bounded + ROUNDER;
  const Value f = bounded - (shifted - ROUNDER);
  const Value fraction = mad(mad(mad(mad(f, 0.00961813f, 0.05550411f), f, 0.24022651f), f, 0.69314718f), f, 1.0f);
  return as_float8(as_int8(fraction) + (as_int8(shifted) << 23));
}
#else
#define WIDTH 1
#define Value float
#define power_of_two exp2

INLINE Value value_at(local const float* row, int x) {
  if (SPAN < 4) return row[x];
  const float4 four = ((local const float4*)row)[x / 4];
  return x % 4 == 0 ? four.x : x % 4 == 1 ? four.y : x % 4 == 2 ? four.z : four.w;
}

INLINE void store_value(Value value, float* to) {
  *to = value;
}
#endif
#define VALUES (SPAN / WIDTH)

typedef struct {
  Value centre[COLOURS];
  Value sum[COLOURS];
  Value weight;
} Output;

INLINE void load_planes(PARAMS, local float* planes) {
  const int left = (int)get_group_id(0) * (GROUP_X * SPAN) - RADIUS;
  const int top = (int)get_group_id(1) * (GROUP_Y * ROWS) - RADIUS;
  _Pragma("unroll 4") for (uint i = item_index(); i < PLANE; i += GROUP_SIZE) {
    const InPixel pixel = read_pixel(ARGS, reflect(left + i % PLANE_PITCH, in_size.x), reflect(top + i / PLANE_PITCH, in_size.y));
    const int4 scaled = as_int4(convert_float4(pixel) * colour_scale);
    UNROLL for (int c = 0; c < COLOURS; ++c) planes[c * PLANE + i] = as_float(channel_of(scaled, c, COLOURS));
  }
}

INLINE void add_neighbour(Output* output, local const float* row, int x, float exponent) {
  Value colour[COLOURS];
  UNROLL for (int c = 0; c < COLOURS; ++c) colour[c] = value_at(row + c * PLANE, x);
  Value distance = fabs(colour[0] - output->centre[0]);
  UNROLL for (int c = 1; c < COLOURS; ++c) distance += fabs(colour[c] - output->centre[c]);
  const Value weight = power_of_two(mad(-distance, distance, (Value)(exponent)));
  UNROLL for (int c = 0; c < COLOURS; ++c) output->sum[c] = mad(colour[c], weight, output->sum[c]);
  output->weight += weight;
}

INLINE void write_outputs(PARAMS, const Output* outputs, int x, int y) {
  float means[COLOURS][SPAN];
  UNROLL for (int v = 0; v < VALUES; ++v) {
    const Value scale = 1 / (outputs[v].weight * colour_scale);
    UNROLL for (int c = 0; c < COLOURS; ++c) store_value(outputs[v].sum[c] * scale, means[c] + v * WIDTH);
  }
  InPixel pixels[SPAN];
  read_run(ARGS, x, y, SPAN, pixels);
  UNROLL for (int i = 0; i < SPAN; ++i) {
    pixels[i].xyz = to_out_pixel((float4)(means[0][i], means[1 % COLOURS][i], means[2 % COLOURS][i], 0)).xyz;
  }
  write_run(ARGS, x, y, SPAN, pixels);
}

KERNEL pass(PARAMS) {
  local float4 memory[COLOURS * PLANE / 4];
  load_planes(ARGS, (local float*)memory);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int2 origin = item_origin();
  if (origin.x >= out_size.x) return;

  NO_UNROLL for (int r = 0; r < min(ROWS, out_size.y - origin.y); ++r) {
    local const float* own = (local float*)memory + ((int)get_local_id(1) * ROWS + r + RADIUS) * PLANE_PITCH + get_local_id(0) * SPAN;
    Output outputs[VALUES];
    UNROLL for (int v = 0; v < VALUES; ++v) {
      UNROLL for (int c = 0; c < COLOURS; ++c) {
        outputs[v].sum[c] = outputs[v].centre[c] = value_at(own + c * PLANE, v * WIDTH + RADIUS);
      }
      outputs[v].weight = 1;
    }
#if RADIUS <= 5 && !CPU
    UNROLL
#else
    NO_UNROLL
#endif
    for (int dy = -RADIUS; dy <= RADIUS; ++dy) {
      UNROLL for (int dx = -RADIUS; dx <= RADIUS; ++dx) {
        const int square = dx * dx + dy * dy;
        if (square == 0 || square > RADIUS * RADIUS) continue;
        UNROLL for (int v = 0; v < VALUES; ++v) {
          add_neighbour(outputs + v, own + dy * PLANE_PITCH, v * WIDTH + RADIUS + dx, square * space_exponent);
        }
      }
    }
    write_outputs(ARGS, outputs, origin.x, origin.y + r);
  }
}
