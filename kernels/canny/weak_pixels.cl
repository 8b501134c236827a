// Few pixels are weak, and each costs several trips to memory. A work-group lists its weak pixels and shares
// them out, so that the trips overlap.

#define GROUP_WIDTH (GROUP_X * SPAN)
#define GROUP_PIXELS (GROUP_WIDTH * GROUP_Y * ROWS)

// A bit for each pixel of a run that has the class `wanted`.
INLINE uint pixels_of_class(const InPixel* classes, int wanted) {
  uint mask = 0;
  UNROLL for (int i = 0; i < SPAN; ++i) mask |= (uint)(classes[i].x & wanted) / wanted << i;
  return mask;
}

// An entry of the list counts the group's pixels row by row.
INLINE int2 position_of(uint entry) {
  return (int2)((int)get_group_id(0) * GROUP_WIDTH + entry % GROUP_WIDTH,
                (int)get_group_id(1) * (GROUP_Y * ROWS) + entry / GROUP_WIDTH);
}

// The index in the group of the work-item's run in its row `r`.
INLINE int run_index(int r) {
  return ((int)get_local_id(1) * ROWS + r) * GROUP_X + get_local_id(0);
}

// Fills `list` and `count`, and a mask of the strong pixels of each run. Every work-item must get here.
INLINE void list_weak_pixels(PARAMS, local uint* list, local int* count, local uint* strong) {
  if (item_index() == 0) *count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int2 origin = item_origin();
  UNROLL for (int r = 0; r < ROWS; ++r) {
    if (origin.x >= in_size.x || origin.y + r >= in_size.y) continue;
    InPixel classes[SPAN];
    read_run(ARGS, origin.x, origin.y + r, SPAN, classes);
    strong[run_index(r)] = pixels_of_class(classes, STRONG);
    uint weak = pixels_of_class(classes, WEAK) & 0xffffffff >> max(32 - (in_size.x - origin.x), 0);
    if (weak == 0) continue;
    for (int slot = atomic_add(count, popcount(weak)); weak != 0; weak &= weak - 1) {
      list[slot++] = run_index(r) * SPAN + 31 - clz(weak & -weak);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
