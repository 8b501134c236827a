// Spreads the edges of canny_classify.cl into the weak pixels that touch them, a word at a time. One work-item does it all, since
// an edge may wind through the whole image. A word goes on the `stack` when it gains a run, so at most 16 times.
//
// @argument global uint2* planes
// @argument global int* stack

// The runs of `bits` that hold any of `seeds`, which are among them.
INLINE uint runs_with(uint bits, uint seeds) {
  uint filled = seeds | (bits & ~(bits + seeds));
  UNROLL for (int distance = 1; distance < 32; distance *= 2) {
    filled |= bits & filled >> distance;
    bits &= bits >> distance;
  }
  return filled;
}

// Returns the stack's new height.
INLINE int touch(PARAMS, int index, uint touched, int height) {
  global uint* word = (global uint*)(planes + index);
  if ((word[1] & touched) == 0) return height;
  const uint gained = runs_with(word[1], word[1] & touched);
  word[0] |= gained;
  word[1] ^= gained;
  stack[height] = index;
  return height + 1;
}

KERNEL pass(PARAMS) {
  const int across = (in_size.x + 31) / 32;
  const int count = across * in_size.y;
  for (int start = 0; start < count; ++start) {
    if (planes[start].x == 0) continue;
    stack[0] = start;
    for (int height = 1; height > 0;) {
      const int index = stack[--height];
      const uint edges = planes[index].x;
      const bool to_left = (edges & 1) != 0 && index % across > 0;
      const bool to_right = edges >> 31 != 0 && index % across < across - 1;
      UNROLL for (int dy = -1; dy <= 1; ++dy) {
        const int middle = index + dy * across;
        if (middle < 0 || middle >= count) continue;
        height = touch(ARGS, middle, edges | edges << 1 | edges >> 1, height);
        if (to_left) height = touch(ARGS, middle - 1, 1u << 31, height);
        if (to_right) height = touch(ARGS, middle + 1, 1, height);
      }
    }
  }
}
