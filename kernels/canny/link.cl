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
  // The pixel above touches the other three, and the one to the left touches the one above that.
  const uint above = node - in_size.x;
  const uint first = classes[1] == WEAK ? above : classes[3] == WEAK ? node - 1 : classes[0] == WEAK ? above - 1 : node;
  const uint second = classes[2] == WEAK && classes[1] != WEAK ? above + 1 : node;
  const uint third = seen & STRONG ? 0 : node;
  // One call in a loop keeps the work-items of a GPU's wavefront together.
  uint3 others = (uint3)(first, second, third);
  if (others.y == node) others.yz = others.zy;
  if (others.x == node) others = others.yzx;
  for (; others.x != node; others = (uint3)(others.yz, node)) join(parents, node, others.x);
}

KERNEL pass(PARAMS) {
  local uint list[GROUP_PIXELS];
  local uint strong[GROUP_PIXELS / SPAN];
  local int count;
  list_weak_pixels(ARGS, list, &count, strong);
  for (int i = item_index(); i < count; i += GROUP_SIZE) {
    const int2 xy = position_of(list[i]);
    link_pixel(ARGS, xy.x, xy.y);
  }
}
