// Copies the image. It carries the points that have no stencil to join.
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  if (origin.x >= in_size.x || origin.y >= in_size.y) return;
  InPixel pixels[ROWS][SPAN];
  UNROLL for (int r = 0; r < ROWS; ++r) read_run(ARGS, origin.x, min(origin.y + r, in_size.y - 1), SPAN, pixels[r]);
  UNROLL for (int r = 0; r < ROWS; ++r) {
    if (origin.y + r < in_size.y) write_run(ARGS, origin.x, origin.y + r, SPAN, pixels[r]);
  }
}
