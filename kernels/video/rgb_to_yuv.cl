// RGB or gray to planes. Chroma is that of the mean of the pixels that share it, with the edge repeated at odd
// sizes. The sums always count four pixels, so one matrix serves every subsampling.
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  const int x = origin.x << SHIFT_X;
  if (x >= in_size.x) return;
  UNROLL for (int chroma_row = 0; chroma_row < ROWS; ++chroma_row) {
    const int chroma_y = origin.y + chroma_row;
    if (chroma_y << SHIFT_Y >= in_size.y) return;
    int4 sums[SPAN];
    UNROLL for (int i = 0; i < SPAN; ++i) sums[i] = 0;
    UNROLL for (int row = 0; row <= SHIFT_Y; ++row) {
      const int y = min((chroma_y << SHIFT_Y) + row, in_size.y - 1);
      InPixel pixels[RUN];
      OutPixel luma[RUN];
      read_run(ARGS, x, y, RUN, pixels);
      UNROLL for (int i = 0; i < RUN; ++i) {
        const int4 p = (i & SHIFT_X) != 0 && x + i >= in_size.x ? pixels[i & ~1] : pixels[i];
        luma[i] = weigh(first_weights, p.x, p.y, p.z, FRACTION);
        sums[i >> SHIFT_X] += p << (2 - SHIFT_X - SHIFT_Y);
      }
      write_run(ARGS, x, y, RUN, luma);
    }
    OutPixel u[SPAN];
    OutPixel v[SPAN];
    UNROLL for (int i = 0; i < SPAN; ++i) {
      u[i] = weigh(second_weights, sums[i].x, sums[i].y, sums[i].z, FRACTION + 2);
      v[i] = weigh(third_weights, sums[i].x, sums[i].y, sums[i].z, FRACTION + 2);
    }
    write_run(ARGS, origin.x, in_size.y + chroma_y, SPAN, u);
    write_run(ARGS, v_origin.x + origin.x, v_origin.y + chroma_y, SPAN, v);
  }
}
