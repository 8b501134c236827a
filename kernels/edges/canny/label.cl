// Settles a work-group's block in a forest in local memory. Only weak runs that reach no strong pixel, but do
// lead to a weak one outside the block, stay undecided. The unit of this kernel's tiling is a word.
//
//   planes    the edges in x, and the undecided runs in y
//   rims      the undecided runs that touch a weak pixel outside their block
//   parents   for each undecided run, its root within the block
//
// @argument global uint2* planes
// @argument global uint* rims
// @argument global uint* parents

#define BLOCK_ACROSS (GROUP_X * SPAN)
#define BLOCK_DOWN (GROUP_Y * ROWS)
#define BLOCK_WORDS (BLOCK_ACROSS * BLOCK_DOWN)
#define FRAMED_ACROSS (BLOCK_ACROSS + 2)
#define FRAMED_WORDS (FRAMED_ACROSS * (BLOCK_DOWN + 2))
#define OWN_WORDS (SPAN * ROWS)

// The bits of 32 classes: strong in x, and weak in y.
INLINE uint2 read_classes(PARAMS, int2 at) {
  if ((uint)at.x >= words_across(in_size) || (uint)at.y >= in_size.y) return 0;
  uint fours[8];
  load_words(row_of(src, src_step, at.y) + 32 * at.x, 8, fours);
  uint2 bits = 0;
  UNROLL for (int i = 7; i >= 0; --i) {
    // The product gathers one bit of each byte in its top four.
    bits = bits << 4 | (((uint2)(fours[i] / STRONG, fours[i] / WEAK) & 0x01010101u) * 0x10204080u) >> 28;
  }
  return bits & (0xffffffff >> max(32 * at.x + 32 - in_size.x, 0));
}

INLINE int2 block_origin(void) {
  return (int2)((int)get_group_id(0) * BLOCK_ACROSS, (int)get_group_id(1) * BLOCK_DOWN);
}

INLINE int2 place_in_block(uint word) {
  return (int2)(word % BLOCK_ACROSS, word / BLOCK_ACROSS);
}

INLINE uint word_in_image(PARAMS, uint word) {
  const int2 at = block_origin() + place_in_block(word);
  return at.y * words_across(in_size) + at.x;
}

typedef struct {
  uint edges;
  uint weak;
  uint rim;
} Word;

INLINE void list_in_block(local Joins* joins, Forest forest, local const uint2* classes, uint word, Word* own) {
  uint strong[9];
  uint weak_inside[9];
  uint weak_outside[9];
  UNROLL for (int k = 0; k < 9; ++k) {
    const int2 at = place_in_block(word) + (int2)(k % 3 - 1, k / 3 - 1);
    const uint2 bits = classes[(at.y + 1) * FRAMED_ACROSS + at.x + 1];
    const bool inside = (uint)at.x < BLOCK_ACROSS && (uint)at.y < BLOCK_DOWN;
    strong[k] = bits.x;
    weak_inside[k] = inside ? bits.y : 0;
    weak_outside[k] = inside ? 0 : bits.y;
  }
  own->edges = strong[4];
  own->weak = weak_inside[4];
  own->rim = touching(weak_outside);
  list_joins(joins, forest, weak_inside, touching(strong), word, BLOCK_ACROSS);
}

// Moves the runs that have become edges, widens the rim to whole runs, and marks their roots in `open`.
INLINE void sort_runs(Forest forest, local uint* open, uint word, Word* own) {
  uint rim = 0;
  for (uint rest = own->weak; rest != 0; rest ^= lowest_run(rest)) {
    const uint run = lowest_run(rest);
    const uint root = settled_root_of(forest, node_of(word, run, run));
    if (root == 0) {
      own->edges |= run;
    } else if ((run & own->rim) != 0) {
      rim |= run;
      atomic_or(open + root / 32, 1u << root % 32);
    }
  }
  own->weak &= ~own->edges;
  own->rim = rim;
}

INLINE void write_word(PARAMS, Forest forest, local const uint* open, uint word, const Word* own) {
  const int2 at = block_origin() + place_in_block(word);
  if (at.x >= words_across(in_size) || at.y >= in_size.y) return;
  const uint index = word_in_image(ARGS, word);
  uint undecided = 0;
  for (uint rest = own->weak; rest != 0; rest ^= lowest_run(rest)) {
    const uint run = lowest_run(rest);
    const uint root = settled_root_of(forest, node_of(word, run, run));
    if ((open[root / 32] >> root % 32 & 1) == 0) continue;
    undecided |= run;
    parents[node_of(index, run, run)] =
        word_in_image(ARGS, (root - 1) / NODES_PER_WORD) * NODES_PER_WORD + (root - 1) % NODES_PER_WORD + 1;
  }
  planes[index] = (uint2)(own->edges, undecided);
  rims[index] = own->rim;
}

#define NODES (BLOCK_WORDS * NODES_PER_WORD + 1)

KERNEL pass(PARAMS) {
  local uint2 classes[FRAMED_WORDS];
  local uint forest[NODES];
  local uint open[NODES / 32 + 1];
  local Joins joins;
  if (item_index() == 0) joins.count = 0;
  for (uint i = item_index(); i < FRAMED_WORDS; i += GROUP_SIZE) {
    classes[i] = read_classes(ARGS, block_origin() + (int2)(i % FRAMED_ACROSS, i / FRAMED_ACROSS) - 1);
  }
  for (uint i = item_index(); i < NODES; i += GROUP_SIZE) forest[i] = i;
  for (uint i = item_index(); i <= NODES / 32; i += GROUP_SIZE) open[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  Word own[OWN_WORDS];
  NO_UNROLL for (int i = 0; i < OWN_WORDS; ++i) list_in_block(&joins, forest, classes, i * GROUP_SIZE + item_index(), own + i);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_OWN_SHARE(i, joins) join(forest, joins.pairs[i].x, joins.pairs[i].y);
  barrier(CLK_LOCAL_MEM_FENCE);
  // Shortens the paths while the work is still evenly shared.
  FOR_OWN_SHARE(i, joins) atomic_min(forest + joins.pairs[i].x, root_of(forest, joins.pairs[i].x));
  barrier(CLK_LOCAL_MEM_FENCE);
  NO_UNROLL for (int i = 0; i < OWN_WORDS; ++i) sort_runs(forest, open, i * GROUP_SIZE + item_index(), own + i);
  barrier(CLK_LOCAL_MEM_FENCE);
  NO_UNROLL for (int i = 0; i < OWN_WORDS; ++i) write_word(ARGS, forest, open, i * GROUP_SIZE + item_index(), own + i);
}
