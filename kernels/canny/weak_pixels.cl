// Most pixels are not weak, so a work-item reads a run and visits only those that are.

// A bit for each pixel of the run at (x, y) that has the class `wanted`.
INLINE uint pixels_of_class(const InPixel* classes, int wanted) {
  uint mask = 0;
  UNROLL for (int i = 0; i < SPAN; ++i) mask |= (classes[i].x & wanted) / wanted << i;
  return mask;
}

// Removes the highest bit of a mask, and returns its place.
INLINE int take_pixel(uint* mask) {
  const int i = 31 - clz(*mask);
  *mask ^= 1u << i;
  return i;
}
