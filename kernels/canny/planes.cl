// Between launches Canny's classes are bits: `planes` has a uint2 for each 32 pixels of a row, with the pixels
// known to be edges in x, and in y the weak ones that are still undecided.
//
// Those are settled in a union-find forest, so the number of launches is fixed however long the edges are.
// A node is a run of undecided pixels within a word, and node 0 stands for all the edges. A parent's number is
// never higher than its child's, so a run is an edge exactly when its root is 0.

#define WEAK 1
#define STRONG 2

INLINE int words_across(int2 size) {
  return (size.x + 31) / 32;
}

INLINE uint lowest_run(uint bits) {
  return bits & ~(bits + (bits & -bits));
}

// The node of the run that holds the lowest bit of `within`, in the undecided pixels of word number `word`.
// A word has at most 16 runs, whose first bits are at least two apart.
INLINE uint node_of(uint word, uint undecided, uint within) {
  const uint gaps_below = ~undecided & ((within & -within) - 1);
  return word * 16 + (32 - clz(gaps_below)) / 2 + 1;
}

// Other work-items change the forest meanwhile, so even reading is atomic.
INLINE uint parent_of(global uint* parents, uint node) {
  return node == 0 ? 0 : atomic_or(parents + node, 0);
}

INLINE uint root_of(global uint* parents, uint node) {
  for (uint parent = parent_of(parents, node); parent != node;) {
    const uint grandparent = parent_of(parents, parent);
    if (grandparent != parent) atomic_min(parents + node, grandparent);
    node = parent;
    parent = grandparent;
  }
  return node;
}

// Hangs the higher node under the lower. If it had a parent already, the roots are joined in their turn.
INLINE void join(global uint* parents, uint a, uint b) {
  while (a != b) {
    const uint higher = max(a, b);
    const uint lower = min(a, b);
    const uint replaced = atomic_min(parents + higher, lower);
    if (replaced == higher) return;
    a = root_of(parents, replaced);
    b = root_of(parents, lower);
  }
}
