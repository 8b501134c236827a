// Joins each weak pixel to the strong ones if it touches any, and to its weak neighbours above and to the left.

INLINE int class_at(PARAMS, int x, int y) {
  const bool inside = (uint)x < in_size.x && (uint)y < in_size.y;
  return inside ? read_pixel(ARGS, x, y).x : 0;
}

INLINE void link_pixel(PARAMS, int x, int y) {
  int classes[9];
  int seen = 0;
  UNROLL for (int k = 0; k < 9; ++k) seen |= classes[k] = class_at(ARGS, x + k % 3 - 1, y + k / 3 - 1);
  const uint node = node_at(x, y, in_size.x);
  if (seen & STRONG) join(parents, node, 0);
  // The pixel above touches the other three, and the one to the left touches the one above that.
  const uint above = node - in_size.x;
  const uint first = classes[1] == WEAK ? above : classes[3] == WEAK ? node - 1 : classes[0] == WEAK ? above - 1 : node;
  join(parents, node, first);
  if (classes[2] == WEAK && classes[1] != WEAK) join(parents, node, above + 1);
}

KERNEL pass(PARAMS) {
  const int2 origin = item_origin();
  if (origin.x >= in_size.x) return;
  NO_UNROLL for (int y = origin.y; y < min(origin.y + ROWS, in_size.y); ++y) {
    InPixel classes[SPAN];
    read_run(ARGS, origin.x, y, SPAN, classes);
    for (uint weak = pixels_of_class(classes, WEAK); weak != 0;) {
      const int x = origin.x + take_pixel(&weak);
      if (x < in_size.x) link_pixel(ARGS, x, y);
    }
  }
}
