// White for the strong pixels, and for the weak ones that are joined to them.
KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  if (origin.x >= in_size.x) return;
  NO_UNROLL for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); ++y) {
    InPixel pixels[SPAN];
    read_run(ARGS, origin.x, y, SPAN, pixels);
    uint edges = pixels_of_class(pixels, STRONG);
    for (uint weak = pixels_of_class(pixels, WEAK); weak != 0;) {
      const int i = take_pixel(&weak);
      if (origin.x + i < in_size.x && root_of(parents, node_at(origin.x + i, y, in_size.x)) == 0) edges |= 1u << i;
    }
    UNROLL for (int i = 0; i < SPAN; ++i) pixels[i].x = (edges >> i & 1) * 255;
    write_run(ARGS, origin.x, y, SPAN, pixels);
  }
}
