// The EXTREME over an ellipse of RADIUS, in time that grows with its width and not its area. The work-group
// keeps the extreme of every column over a height that grows step by step, and each output takes a column
// when it is as tall as the ellipse is there. half_widths[h] is the ellipse's reach h rows from its centre.
//
// @argument constant int* half_widths

#define COLUMNS (GROUP_X * SPAN + 2 * RADIUS)
#if IN_CHANNELS < 3
#define Colour InNumber
#define colour_of(p) (p).x
#else
#define Colour InPixel
#define colour_of(p) (p)
#endif

KERNEL pass(PARAMS) {
  local Colour memory[GROUP_Y][COLUMNS];
  local Colour* columns = memory[get_local_id(1)];
  const int left = (int)get_group_id(0) * (GROUP_X * SPAN) - RADIUS;
  const int2 origin = item_origin();
  local const Colour* own = columns + (origin.x - left);
  NO_UNROLL for (int r = 0; r < ROWS; ++r) {
    const int y = origin.y + r;
    Colour extremes[SPAN];
    NO_UNROLL for (int h = 0; h <= RADIUS; ++h) {
      for (int i = get_local_id(0); i < COLUMNS; i += GROUP_X) {
        const int x = replicate(left + i, in_size.x);
        const Colour ends = EXTREME(colour_of(read_pixel(ARGS, x, replicate(y - h, in_size.y))),
                                    colour_of(read_pixel(ARGS, x, replicate(y + h, in_size.y))));
        columns[i] = h == 0 ? ends : EXTREME(columns[i], ends);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int x = 0; x < SPAN; ++x) extremes[x] = h == 0 ? own[x] : extremes[x];
      for (int dx = half_widths[h]; dx > half_widths[h + 1]; --dx) {
        UNROLL for (int x = 0; x < SPAN; ++x) extremes[x] = EXTREME(extremes[x], EXTREME(own[x - dx], own[x + dx]));
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (origin.x < out_size.x && y < out_size.y) {
      InPixel pixels[SPAN];
      read_run(ARGS, origin.x, y, SPAN, pixels);
      UNROLL for (int x = 0; x < SPAN; ++x) pixels[x].xyz = ((InPixel)(extremes[x])).xyz;
      write_run(ARGS, origin.x, y, SPAN, pixels);
    }
  }
}
