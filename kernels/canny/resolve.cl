// White for the strong pixels, and for the weak ones that are joined to them.
KERNEL pass(PARAMS) {
  local uint list[GROUP_PIXELS];
  local uint edges[GROUP_PIXELS / SPAN];
  local int count;
  list_weak_pixels(ARGS, list, &count, edges);
  for (int i = item_index(); i < count; i += GROUP_SIZE) {
    const int2 xy = position_of(list[i]);
    if (root_of(parents, node_at(xy.x, xy.y, in_size.x)) == 0) atomic_or(edges + list[i] / SPAN, 1u << list[i] % SPAN);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const int2 origin = item_origin();
  UNROLL for (int r = 0; r < ROWS; ++r) {
    if (origin.x >= in_size.x || origin.y + r >= in_size.y) continue;
    OutPixel pixels[SPAN];
    UNROLL for (int i = 0; i < SPAN; ++i) pixels[i] = (edges[run_index(r)] >> i & 1) * 255;
    write_run(ARGS, origin.x, origin.y + r, SPAN, pixels);
  }
}
