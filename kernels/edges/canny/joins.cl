// Finds which runs touch. Joins crowd in a few words and each takes several trips to memory, so the work-group
// lists them and then shares them out.

#define LIST_LENGTH (JOINS_PER_ITEM * GROUP_SIZE)

#define Pair JOIN(NODE_TYPE, 2)

typedef struct {
  int count;
  Pair pairs[LIST_LENGTH];
} Joins;

// The pixels of the middle one of 3x3 words that touch a set pixel.
INLINE uint touching(const uint* around) {
  const uint middle = around[1] | around[4] | around[7];
  return middle | middle << 1 | middle >> 1 | (around[0] | around[3] | around[6]) >> 31 | (around[2] | around[5] | around[8]) << 31;
}

INLINE void list_join(local Joins* joins, Forest forest, int slot, uint a, uint b) {
  if (slot < LIST_LENGTH) {
    joins->pairs[slot] = (Pair)(a, b);
  } else {
    join(forest, a, b);
  }
}

// For the middle one of 3x3 words: lists the joins of its runs to those above and to the left that they touch, and
// to the edges where they hold a pixel of `seeds`. It is word number `word` of rows that are `pitch` words long.
INLINE void list_joins(local Joins* joins, Forest forest, const uint* around, uint seeds, uint word, uint pitch) {
  const uint own = around[4];
  const uint above = around[1];
  // Two runs touch where the later of them starts.
  uint contacts = (run_starts(own) & (above | above << 1)) | (run_starts(above) & own << 1);
  seeds = run_starts(seeds & own);
  const uint left = own & around[3] >> 31;
  const uint above_left = own & around[0] >> 31;
  const uint above_right = own >> 31 & around[2];
  const int count = popcount(contacts) + popcount(seeds) + left + above_left + above_right;
  if (count == 0) return;

  int slot = atomic_add(&joins->count, count);
  for (; seeds != 0; seeds &= seeds - 1) list_join(joins, forest, slot++, node_of(word, own, seeds), 0);
  for (; contacts != 0; contacts &= contacts - 1) {
    list_join(joins, forest, slot++, node_of(word, own, contacts), node_of(word - pitch, above, contacts));
  }
  const uint last = 1u << 31;
  if (left) list_join(joins, forest, slot++, node_of(word, 1, 1), node_of(word - 1, around[3], last));
  if (above_left) list_join(joins, forest, slot++, node_of(word, 1, 1), node_of(word - pitch - 1, around[0], last));
  if (above_right) list_join(joins, forest, slot, node_of(word, own, last), node_of(word - pitch + 1, 1, 1));
}

#define FOR_OWN_SHARE(i, joins) for (int i = item_index(); i < min((joins).count, LIST_LENGTH); i += GROUP_SIZE)
