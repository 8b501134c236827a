// Canny's hysteresis as a union-find forest, so that it takes three launches however long the edges are.
// Each weak pixel is a node, and node 0 stands for all the strong ones. A parent's number is never higher than
// its child's, so a weak pixel is an edge exactly when its root is 0.

#define WEAK 1
#define STRONG 2

INLINE uint node_at(int x, int y, int width) {
  return (uint)y * width + x + 1;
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
