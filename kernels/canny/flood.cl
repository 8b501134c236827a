// Settles most weak pixels within a work-group's block, 32 at a time. Two floods run through them side by side
// in a uint2: one from the strong pixels, and one from outside the block. What the first reaches is an edge,
// what neither reaches is not, and the rest stays undecided. The unit of this kernel's tiling is a word.

// Winding edges could take thousands of rounds. After this many, whatever is not an edge stays undecided.
#define MOST_ROUNDS 12

// The bits of 32 classes: strong in x, and weak in y.
INLINE uint2 read_classes(PARAMS, int word, int y) {
  if (32 * word >= in_size.x || y >= in_size.y) return 0;
  uint fours[8];
  load_words(row_of(src, src_step, y) + 32 * word, 8, fours);
  uint2 bits = 0;
  UNROLL for (int i = 7; i >= 0; --i) {
    // The product gathers one bit of each byte in its top four.
    bits = bits << 4 | (((uint2)(fours[i] / STRONG, fours[i] / WEAK) & 0x01010101u) * 0x10204080u) >> 28;
  }
  return bits & (0xffffffff >> max(32 * word + 32 - in_size.x, 0));
}

// `reached`, with the whole of each run of `weak` that it touches or that lies next to `neighbours`.
INLINE uint2 flood_word(uint2 reached, uint2 neighbours, uint weak) {
  const uint2 near = reached | neighbours;
  uint2 filled = (near | near << 1 | near >> 1) & weak;
  filled |= ((filled + weak) ^ weak) & weak;
  uint passable = weak;
  UNROLL for (int step = 1; step < 32; step *= 2) {
    filled |= filled >> step & passable;
    passable &= passable >> step;
  }
  return reached | filled;
}

#define BLOCK_ROWS (GROUP_Y * ROWS)
#define BLOCK_PITCH (GROUP_X + 2)
#define BLOCK_WORDS ((BLOCK_ROWS + 2) * BLOCK_PITCH)

// Floods the work-item's rows from its neighbours' words around `own`. Tells whether that reached anything new.
INLINE bool flood_rows(local const uint2* own, const uint* weak, uint2* reached) {
  uint2 sides[ROWS + 2];
  UNROLL for (int r = -1; r <= ROWS; ++r) sides[r + 1] = own[r * BLOCK_PITCH - 1] >> 31 | own[r * BLOCK_PITCH + 1] << 31;
  UNROLL for (int r = 0; r < ROWS; ++r) reached[r] |= (sides[r] | sides[r + 1] | sides[r + 2]) & weak[r];
  UNROLL for (int r = 0; r < ROWS; ++r) reached[r] = flood_word(reached[r], r == 0 ? own[-BLOCK_PITCH] : reached[r - 1], weak[r]);
  uint2 news = 0;
  UNROLL for (int r = ROWS - 1; r >= 0; --r) {
    reached[r] = flood_word(reached[r], r == ROWS - 1 ? own[ROWS * BLOCK_PITCH] : reached[r + 1], weak[r]);
    // What the first flood has reached no longer needs the second.
    reached[r].y &= ~reached[r].x;
    news |= reached[r] ^ own[r * BLOCK_PITCH];
  }
  return (news.x | news.y) != 0;
}

KERNEL pass(PARAMS) {
  local uint2 block[BLOCK_WORDS];
  local int last_news;
  local uint2* own = block + ((int)get_local_id(1) * ROWS + 1) * BLOCK_PITCH + get_local_id(0) + 1;
  const int top = item_origin().y;
  for (int i = item_index(); i < BLOCK_WORDS; i += GROUP_SIZE) block[i] = (uint2)(0, 0xffffffff);

  NO_UNROLL for (int part = 0; part < SPAN; ++part) {
    const int word = ((int)get_group_id(0) * SPAN + part) * GROUP_X + get_local_id(0);
    uint weak[ROWS];
    uint2 reached[ROWS];
    UNROLL for (int r = 0; r < ROWS; ++r) {
      const uint2 classes = read_classes(ARGS, word, top + r);
      reached[r] = (uint2)(classes.x, 0);
      weak[r] = classes.y;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item_index() == 0) last_news = 0;

    bool settled = false;
    NO_UNROLL for (int round = 1; round <= MOST_ROUNDS && !settled; ++round) {
      UNROLL for (int r = 0; r < ROWS; ++r) own[r * BLOCK_PITCH] = reached[r];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (flood_rows(own, weak, reached)) atomic_max(&last_news, round);
      barrier(CLK_LOCAL_MEM_FENCE);
      settled = last_news < round;
    }

    UNROLL for (int r = 0; r < ROWS; ++r) {
      if (word >= words_across(in_size) || top + r >= in_size.y) continue;
      const uint index = (top + r) * words_across(in_size) + word;
      const uint undecided = (settled ? reached[r].y : weak[r]) & ~reached[r].x;
      planes[index] = (uint2)(reached[r].x, undecided);
      for (uint rest = undecided; rest != 0; rest ^= lowest_run(rest)) {
        const uint node = node_of(index, undecided, rest);
        parents[node] = node;
      }
    }
  }
}
