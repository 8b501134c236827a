// Canny's classes as bits, 32 pixels of a row to a word, and the runs of set bits within a word.
//
// Weak pixels are settled in a union-find forest whose nodes are runs, so the number of launches is fixed
// however long the edges are. Node 0 stands for all the edges. A parent's number is never higher than its
// child's, so a run is an edge exactly when its root is 0.

#define WEAK 1
#define STRONG 2

// A word has at most this many runs, whose first bits are at least two apart.
#define NODES_PER_WORD 16

INLINE int words_across(int2 size) {
  return (size.x + 31) / 32;
}

INLINE uint lowest_run(uint bits) {
  return bits & ~(bits + (bits & -bits));
}

INLINE uint run_starts(uint bits) {
  return bits & ~(bits << 1);
}

// The node of the last of `runs` that starts at or before the lowest bit of `at`, in word number `word`.
INLINE uint node_of(uint word, uint runs, uint at) {
  return word * NODES_PER_WORD + (31 - clz(run_starts(runs) & (at ^ (at - 1)))) / 2 + 1;
}
