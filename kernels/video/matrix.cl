// What both colour conversions share. The planes lie in one gray image: Y on top, U from the row below it, and V
// from `v_origin`. A work-item covers SPAN chroma samples, and the RUN pixels across that share them.
#define RUN (SPAN << SHIFT_X)

// One row of a fixed-point matrix, whose constant is in w.
INLINE int weigh(int4 weights, int a, int b, int c, int shift) {
  return min(max((weights.x * a + weights.y * b + weights.z * c + weights.w) >> shift, 0), TOP);
}
