// Joins each undecided run to the edges if it touches one, and to the undecided runs above it and to its left.
// The unit of this kernel's tiling is a word.

INLINE uint2 word_at(PARAMS, int word, int y) {
  const bool inside = (uint)word < words_across(in_size) && (uint)y < in_size.y;
  return inside ? planes[y * words_across(in_size) + word] : (uint2)(0);
}

// The pixels of the word `dx` to the right that touch `run` from the side or a corner, or lie in line with it.
INLINE uint reach_of(uint run, int dx) {
  return dx < 0 ? run << 31 : dx > 0 ? run >> 31 : run | run << 1 | run >> 1;
}

// Joins crowd in a few words, and each takes several trips to memory. The work-group lists them and shares them
// out, so that the trips overlap.
#define LIST_LENGTH (8 * GROUP_SIZE)

INLINE void put_off_join(PARAMS, local uint2* list, local int* count, uint a, uint b) {
  const int slot = atomic_inc(count);
  if (slot < LIST_LENGTH) {
    list[slot] = (uint2)(a, b);
  } else {
    join(parents, a, b);
  }
}

INLINE void link_word(PARAMS, local uint2* list, local int* count, int word, int y, uint undecided) {
  uint2 around[9];
  UNROLL for (int k = 0; k < 9; ++k) around[k] = word_at(ARGS, word + k % 3 - 1, y + k / 3 - 1);
  const uint index = y * words_across(in_size) + word;
  for (uint rest = undecided; rest != 0; rest ^= lowest_run(rest)) {
    const uint run = lowest_run(rest);
    const uint node = node_of(index, undecided, run);
    uint edges = 0;
    UNROLL for (int k = 0; k < 9; ++k) edges |= around[k].x & reach_of(run, k % 3 - 1);
    if (edges != 0) put_off_join(ARGS, list, count, node, 0);
    UNROLL for (int k = 0; k < 4; ++k) {
      const uint other = index + (k / 3 - 1) * words_across(in_size) + k % 3 - 1;
      for (uint touched = around[k].y & reach_of(run, k % 3 - 1); touched != 0; touched ^= lowest_run(touched)) {
        put_off_join(ARGS, list, count, node, node_of(other, around[k].y, touched));
      }
    }
  }
}

KERNEL pass(PARAMS) {
  local uint2 list[LIST_LENGTH];
  local int count;
  if (item_index() == 0) count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int2 origin = item_origin();
  NO_UNROLL for (int i = 0; i < SPAN * ROWS; ++i) {
    const int2 at = origin + (int2)(i % SPAN, i / SPAN);
    const uint undecided = word_at(ARGS, at.x, at.y).y;
    if (undecided != 0) link_word(ARGS, list, &count, at.x, at.y, undecided);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = item_index(); i < min(count, LIST_LENGTH); i += GROUP_SIZE) join(parents, list[i].x, list[i].y);
}
