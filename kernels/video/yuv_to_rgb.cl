// Planes to RGB. Each chroma sample serves all the pixels that it covers.
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  const int x = origin.x << SHIFT_X;
  if (x >= out_size.x) return;
  UNROLL for (int chroma_row = 0; chroma_row < ROWS; ++chroma_row) {
    const int chroma_y = origin.y + chroma_row;
    if (chroma_y << SHIFT_Y >= out_size.y) return;
    InPixel u[SPAN];
    InPixel v[SPAN];
    read_run(ARGS, origin.x, out_size.y + chroma_y, SPAN, u);
    read_run(ARGS, v_origin.x + origin.x, v_origin.y + chroma_y, SPAN, v);
    UNROLL for (int row = 0; row <= SHIFT_Y; ++row) {
      const int y = min((chroma_y << SHIFT_Y) + row, out_size.y - 1);
      InPixel pixels[RUN];
      read_run(ARGS, x, y, RUN, pixels);
      UNROLL for (int i = 0; i < RUN; ++i) {
        const int luma = pixels[i].x;
        const int blue = u[i >> SHIFT_X].x;
        const int red = v[i >> SHIFT_X].x;
        pixels[i] = (int4)(weigh(first_weights, luma, blue, red, FRACTION),
                           weigh(second_weights, luma, blue, red, FRACTION),
                           weigh(third_weights, luma, blue, red, FRACTION), TOP);
      }
      write_run(ARGS, x, y, RUN, pixels);
    }
  }
}
